// The library inside a real Manifest V3 extension, with the manifest that docs/deploying.md gives.
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { launchChromiumWithExtension } from "../support/browser.ts";
import { examples } from "../support/docs.ts";
import { LLAMA_EXPECTED, LLAMA_FOLDER } from "../support/model-host.ts";
import { expectWorks, runInPage } from "../support/page-model.ts";
import { DIST } from "../support/paths.ts";

const { promptIds, greedy } = LLAMA_EXPECTED;
const FILES = {
  "manifest.json": examples("docs/deploying.md", "json")[0],
  "page.html": `<!doctype html><script type="module" src="page.js"></script>`,
  "page.js": `import * as library from "./nextword/index.js"; globalThis.nextword = library;`,
  "background.js": `import { load } from "./nextword/index.js";
    globalThis.loadHere = () => load(chrome.runtime.getURL("llama/model-f32.gguf")).catch(({ code, message }) => ({ code, message }));
    globalThis.loadOffscreen = () => new Promise((resolve) => {
      chrome.runtime.onMessage.addListener(resolve);
      chrome.offscreen.createDocument({ url: "offscreen.html", reasons: ["WORKERS"], justification: "Runs a model" });
    });`,
  "offscreen.html": `<!doctype html><script type="module" src="offscreen.js"></script>`,
  "offscreen.js": `import { load } from "./nextword/index.js";
    load(chrome.runtime.getURL("llama/model-f32.gguf"), { precision: "f32" })
      .then((model) => model.generate([${promptIds}], { temperature: 0, maxTokens: ${greedy.ids.length} }))
      .then(({ steps }) => steps.map(({ id }) => id), String)
      .then((outcome) => chrome.runtime.sendMessage(outcome));`,
};

const scratch = mkdtempSync(join(tmpdir(), "nextword-test-"));
const folder = join(scratch, "extension");
cpSync(DIST, join(folder, "nextword"), { recursive: true });
cpSync(LLAMA_FOLDER, join(folder, "llama"), { recursive: true });
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);

const browser = await launchChromiumWithExtension(join(scratch, "profile"), folder);
afterAll(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
});
const isOurs = (worker: { url(): string }) => worker.url().endsWith("/background.js");
const background =
  browser.serviceWorkers().find(isOurs) ?? (await browser.waitForEvent("serviceworker", isOurs));
const urlOf = (path: string) => new URL(path, background.url()).href;
const page = await browser.newPage();
await page.goto(urlOf("page.html"));

test.for(["llama/model-f32.gguf", "llama/", "llama"])(
  "a page loads %s from the extension, and stores no copy",
  async (path) => {
    await expectWorks(runInPage(page, urlOf(path)), { cached: false });
  },
);

test("such a file needs no download, and one that is missing is named", async () => {
  expect(await page.evaluate(() => nextword.probe("llama/model-f32.gguf"))).toEqual({
    downloadBytes: 0,
    cached: false,
  });
  const { error } = await runInPage(page, "missing.gguf");
  expect(error?.message).toContain(`Found no model at ${urlOf("missing.gguf")}`);
});

test("the service worker is told of offscreen documents, where it works", async () => {
  expect(await background.evaluate("loadHere()")).toEqual({
    code: "environment",
    message: expect.stringContaining("offscreen document"),
  });
  expect(await background.evaluate("loadOffscreen()")).toEqual(greedy.ids);
});
