import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { LLAMA_GGUF_PATH, temporaryFolder } from "../support/model-host.ts";
import { record } from "../support/recording.ts";
import { type Server, startServer } from "../support/server.ts";
import { tinyModel } from "../support/tiny-models.ts";
import {
  eventually,
  generated,
  htmlPage,
  press,
  slide,
  text,
  texts,
  useHarness,
} from "./explorer/support.ts";

const PROMPT = "The boats";
const DEPTH = 4;
const harness = useHarness({ cors: true });
let recording: Buffer;

beforeAll(async () => {
  recording = await record(LLAMA_GGUF_PATH, PROMPT, ..."--depth 4 --words 4 --max-size 25".split(" "));
});

/** Opens `body` on an origin that has the recording, its model and a starter. */
async function embed(body: string): Promise<{ page: Page; server: Server }> {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "boats.nextword"), recording);
  writeFileSync(join(folder, "cut.nextword"), recording.subarray(0, 5000));
  const script = `<script type="module" src="${harness.server.url}/dist/elements.js"></script>`;
  const server = await startServer({
    mounts: { "/main.gguf": LLAMA_GGUF_PATH, "/small.gguf": LLAMA_GGUF_PATH, "/": folder },
    pages: { "/": htmlPage(script + body) },
  });
  onTestFinished(() => server.close());
  return { page: await harness.open(server.url), server };
}

function inUse(page: Page): ReturnType<typeof eventually<string>> {
  return eventually(() => text(page.locator(".model-bar b")));
}

function promptField(page: Page): ReturnType<Page["getByRole"]> {
  return page.getByRole("textbox", { name: "Prompt" });
}

describe("a recording", () => {
  const ATTRIBUTES = 'recording="boats.nextword" model="main.gguf" model-bytes="2000000"';

  test("runs until it ends, says so, and hands the text to the live model", async () => {
    const { page, server } = await embed(
      `<nextword-explorer ${ATTRIBUTES} temperature="0"></nextword-explorer>`,
    );
    await inUse(page).toMatch(/^Recording of/);
    await eventually(() => promptField(page).inputValue()).toBe(PROMPT);
    await press(page, "Generate");
    const notice = page.locator(".notice", { hasText: "The recording ends here." });
    await notice.waitFor();
    const words = page.locator(".word:not(.next)");
    expect(await words.count()).toBe(DEPTH);
    expect(server.requests).toEqual(["/", "/boats.nextword"]);

    const before = await generated(page);
    await press(notice, "Load main.gguf (2 MB)");
    await inUse(page).toBe("main.gguf");
    await eventually(() => generated(page)).toBe(before);
    await press(page, "Step");
    await eventually(() => words.count()).toBe(DEPTH + 1);
    expect(await page.locator(".notice, .error").count()).toBe(0);
  });

  test("names no word where a draw lands on one that it does not spell", async () => {
    const { page } = await embed(`<nextword-stages ${ATTRIBUTES} temperature="3"></nextword-stages>`);
    await page.getByRole("slider", { name: "The random number" }).fill("0.95");
    await page.getByText("only the live model can spell it").waitFor();
    expect(await text(page.locator(".winner"))).toMatch(/^word \d{3}$/);
  });

  test("shows no chances for another prompt, and leads back to its own", async () => {
    const { page } = await embed(`<nextword-explorer ${ATTRIBUTES}></nextword-explorer>`);
    await page.getByRole("slider", { name: "The random number" }).waitFor();
    await promptField(page).fill("Something else");
    await page.getByText("This prompt was not recorded").waitFor();
    expect(await page.locator("nextword-explorer .stack").first().innerText()).not.toMatch(/\d%/);
    expect(await page.getByRole("alert").count()).toBe(0);
    await press(page, `Use “${PROMPT}”`);
    await page.getByRole("slider", { name: "The random number" }).waitFor();
  });

  test("says where a compared text or a beam leaves it", async () => {
    const { page } = await embed(
      `<nextword-compare ${ATTRIBUTES} max-tokens="9"></nextword-compare><nextword-beams ${ATTRIBUTES} depth="9"></nextword-beams>`,
    );
    await page.locator("nextword-compare").getByText("The recording ends here.").first().waitFor();
    await page.locator("nextword-beams").getByText("goes beyond the recording").waitFor();
    expect(await page.getByRole("alert").count()).toBe(0);
  });

  test("made with no seed still holds a comparison's sampled text, unless the author sets another", async () => {
    const { page } = await embed(
      `<nextword-compare ${ATTRIBUTES} max-tokens="${DEPTH}"></nextword-compare><nextword-stages ${ATTRIBUTES} seed="0"></nextword-stages>`,
    );
    const sampled = page.getByRole("group", { name: "Sampling" });
    await eventually(() => sampled.locator(".plot rect").count()).toBe(DEPTH);
    await sampled.locator(".prose[aria-busy=false]").waitFor();
    expect(await text(sampled)).not.toContain("recording");

    await page.evaluate('addEventListener("nextword-change", ({ detail }) => { seed = detail.seed; })');
    await slide(page.locator("nextword-stages"), "Temperature", 2);
    await eventually(() => page.evaluate("globalThis.seed")).toBe(0);
  });

  test("moves no control from under the reader when it runs out", async () => {
    const { page } = await embed(
      `<nextword-beams ${ATTRIBUTES} depth="${DEPTH}"></nextword-beams><nextword-compare ${ATTRIBUTES} max-tokens="${DEPTH}"></nextword-compare>`,
    );
    for (const [name, label, value] of [
      ["beams", "Length", "9"],
      ["compare", "Your own continuation", "went far away from here"],
    ]) {
      const element = page.locator(`nextword-${name}`);
      await element
        .locator(name === "beams" ? ".finalists" : ".plot rect >> visible=true")
        .first()
        .waitFor();
      const control = element.getByLabel(label, { exact: true });
      const place = async () =>
        ((await control.boundingBox())?.y ?? 0) - ((await element.boundingBox())?.y ?? 0);
      const before = await place();
      await control.fill(value);
      await element
        .locator(".notice", { hasText: "goes beyond" })
        .getByRole("button", { name: /^Load/ })
        .waitFor();
      expect(await place()).toBeCloseTo(before, 0);
    }
  });

  test("gives way to the model after a double click on Load", async () => {
    const { page } = await embed(`<nextword-stages ${ATTRIBUTES}></nextword-stages>`);
    await inUse(page).toMatch(/^Recording of/);
    const load = page.locator(".model-bar").getByRole("button");
    const { width = 0 } = (await load.boundingBox()) ?? {};
    // Cancel takes the place of its right end.
    await load.dblclick({ position: { x: width - 15, y: 10 } });
    await inUse(page).toBe("main.gguf");
  });

  test("that is damaged gives way to the table, and the model is still on offer", async () => {
    const { page } = await embed(
      '<nextword-stages recording="cut.nextword" model="main.gguf"></nextword-stages>',
    );
    await eventually(() => text(page.getByRole("alert"))).toContain("damaged or cut off");
    await inUse(page).toBe("Toy table");
    await press(page, /^Load main\.gguf/);
    await inUse(page).toBe("main.gguf");
    expect(await page.getByRole("alert").count()).toBe(0);
  });

  test("holds all that the example article shows at first, with no request to the hub", async () => {
    const page = await harness.open("/app/article.html");
    const hosts = new Set<string>();
    page.on("request", (request) => hosts.add(new URL(request.url()).origin));
    await page.reload();
    await eventually(() => texts(page.locator(".model-bar b"))).toEqual(
      Array(3).fill("Recording of SmolLM2-135M-Instruct"),
    );
    const compare = page.locator("nextword-compare");
    await press(compare, "Run 8 times");
    await compare.getByText(/8 different texts/).waitFor();
    const beams = page.locator("nextword-beams");
    await beams.getByRole("slider", { name: "Beams" }).fill("8");
    await eventually(() => text(beams.locator(".prose"))).toContain("Tomorrow will bring");
    expect(await texts(page.getByText(/recording (ends|does not)|beyond the recording/))).toEqual([]);
    expect([...hosts]).toEqual([harness.server.url]);
  });
});

describe("a starter", () => {
  async function site(...flags: string[]): Promise<Server> {
    const folder = temporaryFolder();
    const run = await runCli("site", folder, "-m", LLAMA_GGUF_PATH, "--starter", tinyModel("gpt2"), ...flags);
    expect(run).toMatchObject({ code: 0 });
    const server = await startServer({ mounts: { "/": folder } });
    onTestFinished(() => server.close());
    return server;
  }
  const modelsAskedOf = ({ requests }: Server): string[] => [
    ...new Set(requests.flatMap((path) => /^\/models\/([a-z\d]+)-/.exec(path)?.[1] ?? [])),
  ];

  test("loads unasked on a site, and the reader's prompt outlasts a reload and the main model", async () => {
    const server = await site();
    const page = await harness.open(server.url);
    await promptField(page).fill("My own words");
    await inUse(page).toBe("gpt2");
    expect(await text(page.locator(".model-bar"))).toMatch(/tiny starter model of \d+ KB/);
    await eventually(async () => page.url()).toContain("name=gpt2");
    await page.reload();
    await inUse(page).toBe("gpt2");
    expect(modelsAskedOf(server)).toEqual(["gpt2"]);

    await press(page, /^Load .* KB\)$/);
    await page.getByText("Running on this device").waitFor();
    expect(await promptField(page).inputValue()).toBe("My own words");
    expect(await page.locator(".notice, .error").count()).toBe(0);
  });

  test("waits for a click where the browser asks to save data", async () => {
    const server = await site();
    const page = await harness.open("/blank.html");
    await page.addInitScript('Object.defineProperty(navigator, "connection", { value: { saveData: true } })');
    await page.goto(server.url);
    await page.getByRole("slider", { name: "The random number" }).waitFor();
    expect(modelsAskedOf(server)).toEqual([]);
    await press(page, /^Load gpt2/);
    await inUse(page).toBe("gpt2");
  });

  test("comes before an autoloaded model, in anyone's page", async () => {
    const { page, server } = await embed(`<script>
        loads = [];
        addEventListener("nextword-load", ({ detail }) => detail.table || loads.push(detail.name));
      </script>
      <nextword-stages starter="small.gguf" model="main.gguf" model-bytes="1" autoload></nextword-stages>`);
    await eventually(() => page.evaluate("loads")).toEqual(["small.gguf", "main.gguf"]);
    expect(server.requests).toEqual(["/", "/small.gguf", "/main.gguf"]);
  });
});

describe("in a page of others", () => {
  test("keys that our controls use do not reach its shortcuts, and the rest do", async () => {
    const { page } = await embed(`<nextword-explorer prompt="a"></nextword-explorer>
      <script>
        keys = [];
        for (const type of ["keydown", "keypress", "keyup"]) {
          document.addEventListener(type, (event) => {
            if (event.target.matches("input, textarea") || event.key === "Control") return;
            keys.push(event.key);
            event.preventDefault();
          });
        }
      </script>`);
    const field = promptField(page);
    await field.press("Control+a");
    await field.pressSequentially("on/ the");
    expect(await field.inputValue()).toBe("on/ the");
    await field.fill("on the");
    const slider = page.getByRole("slider", { name: "The random number" });
    await slider.press("Home");
    expect(await slider.inputValue()).toBe("0");
    expect(await page.evaluate("keys")).toEqual([]);

    await slider.press("/");
    await field.press("Escape");
    await field.press("Control+k");
    expect(await page.evaluate("[...new Set(keys)]")).toEqual(["/", "Escape", "k"]);
  });

  test("figures ask once for the size of their model, whatever else is wrong with them", async () => {
    const { page, server } = await embed(`
      <nextword-stages model="main.gguf" table="{oops"></nextword-stages>
      <nextword-beams model="main.gguf" table='{ "": 3 }'></nextword-beams>
      <nextword-compare model="main.gguf" recording="https://"></nextword-compare>`);
    const buttons = page.getByRole("button", { name: /^Load main\.gguf \(\d+ KB\)$/ });
    await eventually(() => buttons.count()).toBe(3);
    await eventually(() => page.getByRole("alert").count()).toBe(3);
    expect(server.requests).toEqual(["/", "/main.gguf"]);
  });

  test("a prompt that the toy table does not know gets the reason", async () => {
    const { page } = await embed('<nextword-stages prompt="My favourite subject is"></nextword-stages>');
    await page.getByText("The table has no row for the end of this text").waitFor();
    expect(await page.getByText("100%").count()).toBe(0);
  });
});
