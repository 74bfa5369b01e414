// The worker fetches chat.js, constraints.js and checksums.js late, when the network or the origin may be in its way.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Model } from "nextword";
import type { JSHandle } from "playwright-core";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { launchChromium } from "../support/browser.ts";
import { fileWithTemplate, user } from "../support/chat-models.ts";
import { runCli } from "../support/cli.ts";
import { sha256, startModelHost, temporaryFolder } from "../support/model-host.ts";
import { startServer } from "../support/server.ts";

const GGUF = new Uint8Array(await fileWithTemplate("[{{ messages[0].content }}]").arrayBuffer());
const browser = await launchChromium();
afterAll(() => browser.close());

async function expectConstrainedChat(handle: JSHandle<Model>): Promise<void> {
  const { text } = await handle.evaluate(
    (model, chat) => model.generate(chat, { constraint: { choices: ["yes"] } }),
    [user("Hi")],
  );
  expect(text).toBe("yes");
}

test("they load from another origin", async () => {
  const library = await startServer({ cors: true });
  const site = await startServer();
  const page = await browser.newPage();
  onTestFinished(async () => void (await Promise.all([page.close(), library.close(), site.close()])));
  const hub = await startModelHost({
    "/a/b/resolve/main/m.gguf": GGUF,
    "/a/b/raw/main/m.gguf": `oid sha256:${sha256(GGUF)}\n`,
  });
  await page.goto(`${site.url}/blank.html`);
  await expectConstrainedChat(
    await page.evaluateHandle<Model>(
      `import("${library.url}/dist/index.js").then(({ load }) => load("hf:a/b/m.gguf", { hubUrl: "${hub.url}" }))`,
    ),
  );
  expect(library.requests).toEqual(
    expect.arrayContaining(["/dist/chat.js", "/dist/constraints.js", "/dist/checksums.js"]),
  );
});

test("a site has them offline, though its one visit used none", async () => {
  const [folder, file] = [temporaryFolder(), join(temporaryFolder(), "model.gguf")];
  writeFileSync(file, GGUF);
  expect(await runCli("site", folder, "--model", file, "--autoload")).toMatchObject({ code: 0 });
  const server = await startServer({ isolated: true, mounts: { "/site/": folder } });
  const context = await browser.newContext();
  onTestFinished(async () => void (await Promise.all([context.close(), server.close()])));
  const page = await context.newPage();
  await page.goto(`${server.url}/site/`);
  await page.getByText("Running on this device").waitFor();
  const saved = (): Promise<string[]> =>
    page.evaluate(async () => {
      const [name] = await caches.keys();
      return name ? (await (await caches.open(name)).keys()).map(({ url }) => url) : [];
    });
  await vi.waitUntil(async () => (await saved()).some((url) => url.includes("/checksums-")), 60_000);
  await server.close();
  await (await context.newCDPSession(page)).send("Network.clearBrowserCache");

  await page.reload();
  await page.getByText("Running on this device").waitFor();
  await expectConstrainedChat(
    await page.evaluateHandle<Model>('document.querySelector("nextword-app").page.models.model'),
  );
});
