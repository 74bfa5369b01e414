import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, onTestFinished, test } from "vitest";
import { SETTING_KEYS, settingName } from "../../../web/elements/state/settings.ts";
import { exampleWith, headersWith } from "../../support/docs.ts";
import { ROOT } from "../../support/paths.ts";
import { type ServerOptions, startServer } from "../../support/server.ts";
import {
  chances,
  eventually,
  generate,
  htmlPage,
  press,
  slide,
  TINY_MODEL,
  text,
  texts,
  useHarness,
} from "./support.ts";

const GUIDE = readFileSync(join(ROOT, "docs/elements.md"), "utf8");
const [FIRST, TABLE, EVENTS, THEME] = ["elements.js", "table=", "nextword-token", "<style>"].map((part) =>
  exampleWith("docs/elements.md", "html", part),
);

const harness = useHarness({ cors: true });

/** Opens `body` on an origin of its own, which sends no headers unless `options` has some. */
async function host(body: string, options: ServerOptions = {}): Promise<Page> {
  const server = await startServer({
    mounts: { "/smol.gguf": TINY_MODEL },
    pages: { "/": htmlPage(body) },
    ...options,
  });
  onTestFinished(() => server.close());
  return harness.open(server.url);
}

/** The same, with the script from another origin, as from a CDN. */
function embed(body: string): Promise<Page> {
  return host(`<script type="module" src="${harness.server.url}/dist/elements.js"></script>${body}`);
}

function workers(page: Page): ReturnType<typeof eventually<number>> {
  return eventually(async () => page.workers().length);
}

describe("the guide", () => {
  test("has a first example that runs under the manual's policy", async () => {
    const [policy] = Object.values(headersWith("Content-Security-Policy"));
    const page = await host(FIRST, { headers: { "Content-Security-Policy": `${policy}; img-src data:` } });
    const complaints: string[] = [];
    page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
    await page.reload();
    await eventually(() => chances(page, "scores")).toContain("34.0%");
    expect((await page.locator(".bar").first().boundingBox())?.width).toBeGreaterThan(20);
    await press(page, /^Load smol\.gguf \(\d+ [KM]B\)$/);
    await eventually(() => text(page.locator(".model-bar b"))).toBe("smol.gguf");
    await press(page, "Step");
    await page.locator(".word:not(.next)").waitFor();
    expect(complaints).toEqual([]);
  });

  test("has a table, events and a theme that work from a second origin", async () => {
    const page = await embed(TABLE + EVENTS + THEME);
    await eventually(() => chances(page.locator("nextword-stages"), "choose")).toEqual([
      "52.6%",
      "31.6%",
      "15.8%",
      "–",
    ]);
    expect(await page.evaluate(() => crossOriginIsolated)).toBe(false);
    await press(page, "Step");
    await press(page, "Step");
    await eventually(() => text(page.locator("#story"))).toBe("mat and");
    const primary = page.getByRole("button", { name: "Generate" });
    expect(await primary.evaluate((button) => getComputedStyle(button).backgroundColor)).toBe(
      "rgb(0, 128, 128)",
    );
  });

  test("lists every setting", () => {
    for (const key of SETTING_KEYS) expect(GUIDE).toContain(`\`${settingName(key)}\``);
  });
});

test("an element offers a model of the catalog by its name", async () => {
  const page = await embed(`<nextword-stages model="pythia-14m"></nextword-stages>`);
  await eventually(() => text(page.locator(".model-bar"))).toContain("Load pythia-14m (28 MB)");
});

test("elements share a model, fetch it only on a click, and free it when removed", async () => {
  const model = `model="${harness.server.url}/tiny.gguf" model-bytes="2000000"`;
  const page = await embed(
    `<nextword-stages ${model}></nextword-stages><nextword-beams ${model}></nextword-beams>`,
  );
  await eventually(() => chances(page, "scores")).toContain("34.0%");
  await workers(page).toBe(1);
  expect(harness.server.requests).not.toContain("/tiny.gguf");

  await press(page.locator("nextword-beams"), "Load tiny.gguf (2 MB)");
  await eventually(() => texts(page.locator(".model-bar b"))).toEqual(["tiny.gguf", "tiny.gguf"]);
  await workers(page).toBe(1);

  await page.locator("nextword-beams").evaluate((element) => element.remove());
  await page.locator("nextword-stages").evaluate((element) => document.body.prepend(element));
  await slide(page, "Top-k", 1);
  await eventually(() => chances(page, "choose")).toContain("100%");
  expect(await texts(page.locator(".model-bar b"))).toEqual(["tiny.gguf"]);
  await page.locator("nextword-stages").evaluate((element) => element.remove());
  await workers(page).toBe(0);
});

test("an element autoloads, follows its attributes and reports through events", async () => {
  const page = await embed(`<script>
      events = [];
      for (const type of ["load", "change", "error"]) {
        addEventListener("nextword-" + type, ({ detail }) => events.push(detail.name ?? detail.topK ?? detail.error.message));
      }
    </script>
    <nextword-stages model="smol.gguf" autoload></nextword-stages>`);
  const events = (): Promise<unknown[]> => page.evaluate("events");
  const set = (name: string, value: string): Promise<void> =>
    page
      .locator("nextword-stages")
      .evaluate((element, [key = "", to = ""]) => element.setAttribute(key, to), [name, value]);
  await eventually(events).toContain("smol.gguf");
  await page.evaluate("events = []");

  await slide(page, "Top-k", 2);
  await set("temperature", "warm");
  const message = 'temperature must be a number from 0 to 100, not "warm".';
  await eventually(events).toEqual([2, message]);
  expect(await text(page.getByRole("alert"))).toBe(message);
  await set("temperature", "0");
  await page.getByText("At temperature 0 nothing is drawn").waitFor();
  await set("table", "{oops");
  await eventually(() => text(page.getByRole("alert"))).toContain("table is not valid JSON");
});

test("markup in a token stays text, and unseen characters show", async () => {
  const markup = "<img src=x>";
  const table = JSON.stringify({ "": { [markup]: 1 }, ">": { "\n\t\u200b": 1 }, "\u200b": {} });
  const page = await embed(`<nextword-explorer table='${table}'></nextword-explorer>`);
  expect(await generate(page, 3)).toBe(`${markup}↵⇥‹200B›end`);
  for (const view of ["Compare", "Beams"]) {
    await press(page, view);
    await eventually(() => text(page.locator(".prose"))).toContain(markup);
    expect(await page.locator("img").count()).toBe(0);
  }
});
