// Links and saved runs: as the first release made them, and as they arrive after a journey.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { decodeLink, encodeLink } from "../../../web/app/explore/link.ts";
import { readSavedRun } from "../../../web/app/explore/saved-run.ts";
import { constraintOptions } from "../../../web/elements/state/constraint.ts";
import { samplingOptions } from "../../../web/elements/state/settings.ts";
import { FIXTURES } from "../../support/paths.ts";
import { eventually, generate, generated, press, saveRun, texts, useHarness } from "../explorer/support.ts";

// Commit daba58b's encodeLink and runAsJson wrote these two, for " sofa all day." on the toy table.
const RELEASED_LINK =
  "v=1&prompt=A+dog+%26+I+sat+on+the&order=temperature-last&temperature=0.8&top-p=0.9&seed=481516&tokens=2.11.50.9&fingerprint=24a6cfdb258ff6b1";
const RELEASED_RUN = readFileSync(join(FIXTURES, "released/nextword-run.json"), "utf8");

const { open } = useHarness();

async function openFile(page: Page, name: string, content: string): Promise<void> {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, "Open JSON")]);
  await chooser.setFiles({ name, mimeType: "application/json", buffer: Buffer.from(content) });
}

function runWith(fields: object): Blob {
  return new Blob([JSON.stringify({ ...JSON.parse(RELEASED_RUN), ...fields })]);
}

test("a link, a saved run and a draft of the first release open whole", async () => {
  const page = await open(`/app/#${RELEASED_LINK}`);
  await eventually(() => generated(page)).toBe(" sofa all day.");
  await page.getByLabel("Prompt").fill("Something else");

  await openFile(page, "notes.json", "[]");
  await page.getByText("notes.json cannot be opened. It is not a run").waitFor();
  await openFile(page, "run.json", `\ufeff${RELEASED_RUN.replaceAll("\n", "\r\n")}`);
  await eventually(() => texts(page.locator(".branch"))).toEqual(["A dog & I sat on the floor. It purred"]);
  const released = JSON.parse(RELEASED_RUN);
  // Top-nσ is newer, and has its place in the order.
  released.options.order.unshift("topNSigma");
  expect(await saveRun(page)).toEqual(released);

  // The Context box is newer, and came with a key of its own.
  const drafts = { "nextword.draft.v1": '{"Dear" Zoë,\n\n猫 ', "nextword.draft-context.v1": "null" };
  await page.evaluate((drafts) => void Object.assign(localStorage, drafts), drafts);
  await page.goto("/app/index.html#write");
  await eventually(() => page.getByLabel("Your draft").inputValue()).toBe(drafts["nextword.draft.v1"]);
  expect(await page.locator("#context").inputValue()).toBe("null");
});

test("a run of another model waits for it, and says so while that loads", async () => {
  const maker = await open("/app/#v=1&max-tokens=3&temperature=0");
  await press(maker, "Load Tiny (2 MB)");
  await maker.getByText("Running on this device").waitFor();
  const written = await generate(maker, 3);

  const page = await open("/app/");
  await page.getByLabel("Prompt").waitFor();
  const dataTransfer = await page.evaluateHandle(
    (content) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([content], "run.json"));
      return transfer;
    },
    JSON.stringify(await saveRun(maker)),
  );
  await page.dispatchEvent("body", "drop", { dataTransfer });
  await page.getByText("This run was made with a different model: Tiny. Load it").waitFor();
  const loading = page.getByText("The text will replay once that has loaded.");
  await page
    .context()
    .route("**/tiny.gguf", (route) => loading.waitFor().then(() => route.continue()), { times: 1 });
  await press(page, "Load Tiny (2 MB)");
  await eventually(() => generated(page)).toBe(written);
});

test("a link replays with a full stop, and one that is cut off shows no wrong token", async () => {
  const page = await open(`/app/#${RELEASED_LINK}.`);
  await eventually(() => generated(page)).toBe(" sofa all day.");
  expect(await page.locator(".notice").count()).toBe(0);

  await page.goto(`/app/#${RELEASED_LINK.replace(/0\.9&fingerprint.*/, "")}`);
  await page.getByText("This link seems cut off").waitFor();
  await eventually(() => generated(page)).toBe(" sofa all");
  await press(page, "Add it anyway");
  await eventually(() => generated(page)).toBe(" sofa all roof");

  await page.goto(`/app/#${RELEASED_LINK.slice(0, -5)}`);
  await eventually(() => generated(page)).toBe(" sofa all day.");
});

test("wherever a link is cut after its model, it gives only whole tokens, and tells of the rest", () => {
  const link = { ...decodeLink(RELEASED_LINK), tokens: [123, 4567, 89], cursor: 3 };
  const whole = encodeLink(link);
  for (let end = whole.indexOf("&tokens") + "&tokens=1".length; end <= whole.length; end++) {
    const { tokens, model, stub } = decodeLink(whole.slice(0, end));
    expect(model).toEqual(link.model);
    expect(tokens).toEqual(link.tokens.slice(0, tokens.length));
    expect(stub !== undefined).toBe(tokens.length < 3);
  }
  for (const mark of [".", ").", ",", "%22", "%3E", "%E3%80%82", "?!"])
    expect(decodeLink(whole + mark)).toEqual(link);
  expect(decodeLink("v=1&prompt=Why?").settings.prompt).toBe("Why?");
  expect(() => decodeLink("v=1+&seed=2")).toThrow('version "1 "');
});

test.each([{ choices: [" a,b", "c"] }, { regex: " [a-z]+" }, { jsonSchema: { enum: ["é"] } }])(
  "a saved run's options come back with the constraint %j",
  async (constraint) => {
    const options = { topK: 3, dry: { multiplier: 0.8, base: 2, allowedLength: 3 }, seed: 9, constraint };
    const { settings } = await readSavedRun(runWith({ options }));
    expect({ ...samplingOptions(settings), ...constraintOptions(settings) }).toEqual(options);
  },
);

test.each([
  [new Blob([RELEASED_RUN.slice(0, 99)]), "It is not valid JSON"],
  [new Blob([new Uint8Array(11e6)]), "at most 10 MB"],
  [runWith({ version: 2 }), "it has version 2"],
  [runWith({ version: "1" }), "without quotes"],
  [runWith({ tokens: [{ id: -1 }] }), "tokens.0.id is missing or damaged"],
  [runWith({ options: { temperature: null } }), "temperature must be a number"],
  [runWith({ options: { topP: 7 } }), "top-p must be a number from 0.01 to 1"],
  [runWith({ model: { source: "javascript:1" } }), "must be a hub name or a web address"],
])("a bad saved run is refused with its cause (%#)", async (file, message) => {
  await expect(readSavedRun(file)).rejects.toThrow(message);
});
