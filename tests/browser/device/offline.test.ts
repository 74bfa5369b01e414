import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { launchChromiumWithProfile } from "../../support/browser.ts";
import { runCli } from "../../support/cli.ts";
import { LLAMA_GGUF_PATH, temporaryFolder } from "../../support/model-host.ts";
import { expectWorks, runInPage } from "../../support/page-model.ts";
import { type Server, startServer } from "../../support/server.ts";
import { useVisitor } from "../../support/visitor.ts";
import { eventually, press } from "../explorer/support.ts";
import { footerSays, inUse, SIZE, startSite, storedSizes } from "./support.ts";

const SAVED = "This page is saved, and works offline.";
const NO_ROOM = "This page does not work offline, as this browser’s storage is full or refused.";
const visitor = useVisitor();

async function expectUnsavedButWorking(page: Page): Promise<void> {
  await footerSays(page, NO_ROOM);
  await press(page, `Load First (${SIZE})`);
  await inUse(page, "First");
  await page
    .locator(".model-bar")
    .getByText("storage is full or refused, so it must be downloaded again")
    .waitFor();
}

async function openPanel(page: Page): Promise<void> {
  await page.locator("nextword-kept summary").first().click();
}

test("with storage full the page says so and goes on, and saves itself once there is room", async () => {
  const site = await startSite();
  const page = await visitor.open(`${site.server.url}/blank.html`);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Storage.overrideQuotaForOrigin", { origin: site.server.url, quotaSize: 200_000 });
  await page.goto(site.url);
  await expectUnsavedButWorking(page);

  await devtools.send("Storage.overrideQuotaForOrigin", { origin: site.server.url });
  await openPanel(page);
  await press(page, "Save: The copy of this page");
  await footerSays(page, "This page works offline, but First is not saved.");
});

test("so it does in a browser that blocks site data", async () => {
  const profile = temporaryFolder();
  mkdirSync(join(profile, "Default"));
  const blocking = { profile: { default_content_setting_values: { cookies: 2 } } };
  writeFileSync(join(profile, "Default/Preferences"), JSON.stringify(blocking));
  const browser = await launchChromiumWithProfile(profile);
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto((await startSite()).url);
  await expectUnsavedButWorking(page);
});

test("the page asks the browser to keep a model and says its answer, and what is deleted stays deleted", async () => {
  const site = await startSite();
  const other = await visitor.open(site.url);
  await footerSays(other, SAVED);
  const page = await visitor.open(site.url);
  await openPanel(page);
  await page.getByText("The browser has not been asked to keep all this.").waitFor();
  await press(page, `Load First (${SIZE})`);
  // Chromium decides by itself, and says no to a site that it hardly knows.
  await page.getByText(/The browser has not agreed to keep all this.*Safari/s).waitFor();
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Browser.grantPermissions", {
    origin: site.server.url,
    permissions: ["durableStorage"],
  });
  await page.reload();
  await openPanel(page);
  await page.getByText("The browser has agreed to keep all this").waitFor();

  const erased = "This page does not work offline, as you deleted its copy.";
  await press(page, "Delete: The copy of this page");
  await footerSays(other, erased);
  await openPanel(other);
  await press(other, "Save: The copy of this page");
  await footerSays(page, "This page and First are saved, and work offline.");
  page.on("dialog", (dialog) => dialog.accept());
  await press(page, "Erase everything");
  await footerSays(other, erased);
  await eventually(() => storedSizes(page).catch(() => undefined)).toEqual([]);
  const later = await visitor.restart(site.url);
  await footerSays(later, erased);
  await press(later, "Generate");
  await later.locator(".word:not(.next)").first().waitFor();
  expect(await later.evaluate(() => caches.keys())).toEqual([]);
  expect(await storedSizes(later)).toEqual([]);
});

/** Redirects the bare address as nginx and Apache do: for good, and with no word on caching. */
async function startRedirectingHost(origin: string): Promise<{ url: string; asked: boolean; close(): void }> {
  const server = createServer(({ url, method, headers }, response) => {
    if (url === "/site") {
      response.writeHead(301, { Location: "/site/", "Content-Length": 0 }).end();
      host.asked = true;
      return;
    }
    request(origin + url, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 500, answer.headers)),
    )
      .on("error", () => response.destroy())
      .end();
  });
  const host = { url: "", asked: false, close: () => server.close().closeAllConnections() };
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(host.close);
  host.url = `http://localhost:${(server.address() as AddressInfo).port}`;
  return host;
}

test("offline, the address opens without its last slash, if the host redirects it or allows a worker for it", async () => {
  const redirecting = await startRedirectingHost((await startSite()).server.url);
  const allowing = await startSite({ headers: { "Service-Worker-Allowed": "/site" } });
  const first = await visitor.open(`${redirecting.url}/site/`);
  await footerSays(first, SAVED);
  await eventually(async () => redirecting.asked).toBe(true);
  const second = await visitor.open(allowing.url);
  await footerSays(second, SAVED);
  const stateOfBare = async (): Promise<unknown> =>
    (await navigator.serviceWorker.getRegistration("/site"))?.active?.state;
  await eventually(() => second.evaluate(stateOfBare)).toBe("activated");
  redirecting.close();
  await allowing.server.close();

  const page = await visitor.restart("about:blank");
  for (const origin of [redirecting.url, allowing.server.url]) {
    await page.goto(`${origin}/site#write`);
    await page.getByRole("textbox", { name: "Your draft" }).waitFor();
    expect(page.url()).toBe(`${origin}/site/#write`);
  }
});

test("the owner's own page works offline with the site's copy of the library", async () => {
  const folder = temporaryFolder();
  expect(await runCli("site", folder, "--model", LLAMA_GGUF_PATH, "--autoload")).toMatchObject({ code: 0 });
  const script = 'import * as library from "./nextword/index.js"; globalThis.nextword = library;';
  writeFileSync(join(folder, "mine.html"), `<script type="module">${script}</script>`);
  const server = await startServer({ mounts: { "/": folder }, isolated: true });
  onTestFinished(() => server.close());
  const page = await visitor.open(`${server.url}/`);
  await footerSays(page, "This page and tiny-llama are saved, and work offline.");
  expect(server.requests.filter((path) => path.startsWith("/nextword/"))).toEqual([]);
  await page.goto(`${server.url}/mine.html`);
  await eventually(() => page.evaluate(async () => Boolean(await caches.match("mine.html")))).toBe(true);
  expect(server.requests.filter((path) => path.includes("decode-text"))).toEqual([]);
  await page.evaluate('import("./nextword/study.js")');
  await eventually(() => page.evaluate('caches.match("nextword/decode-text.js").then(Boolean)')).toBe(true);
  await server.close();

  const { model } = JSON.parse(readFileSync(join(folder, "site.json"), "utf8"));
  await expectWorks(runInPage(await visitor.restart(`${server.url}/mine.html`), model.url), { cached: true });
});

async function startSiteWithOwnPage(): Promise<{ url: string; folder: string; server: Server }> {
  const folder = temporaryFolder();
  expect(await runCli("site", folder, "--model", LLAMA_GGUF_PATH)).toMatchObject({ code: 0 });
  mkdirSync(join(folder, "mine"));
  const own = {
    "index.html": `<link rel="stylesheet" href="look.css?v=2"><img src="missing.png"><p></p>
      <script type="module" src="main.js"></script><script type="module" src="../offline.js"></script>`,
    "look.css": "p { color: rgb(1, 2, 3) }",
    "main.js": `import "../nextword/study.js"; import { word } from "./word.js";
      document.querySelector("p").textContent = word;`,
    "word.js": 'export const word = "first";',
  };
  for (const [name, text] of Object.entries(own)) writeFileSync(join(folder, "mine", name), text);
  const server = await startServer({ mounts: { "/site/": folder } });
  onTestFinished(() => server.close());
  return { url: `${server.url}/site/`, folder, server };
}

test("offline.js saves a page that is opened directly, with the latest of its scripts and styles", async () => {
  const { url, folder, server } = await startSiteWithOwnPage();
  const page = await visitor.open(`${url}mine/index.html?from=mail`);
  const saved = (file: string): Promise<string | undefined> =>
    page.evaluate(async (path) => (await caches.match(path))?.text(), file);
  await eventually(() => saved("index.html")).toContain("main.js");
  await eventually(() => saved("word.js")).toContain("first");
  writeFileSync(join(folder, "mine/word.js"), 'export const word = "second";');
  await page.reload();
  await eventually(() => saved("word.js")).toContain("second");
  await server.close();

  const offline = await visitor.restart(`${url}mine/index.html`);
  const word = offline.getByText("second");
  expect(await word.evaluate((element) => getComputedStyle(element).color)).toBe("rgb(1, 2, 3)");
});

test("offline.js does not bring back a copy that the reader has deleted", async () => {
  const { url } = await startSiteWithOwnPage();
  const page = await visitor.open(url);
  await footerSays(page, SAVED);
  await openPanel(page);
  await press(page, "Delete: The copy of this page");
  await footerSays(page, "This page does not work offline, as you deleted its copy.");
  await page.addInitScript(`globalThis.sent = 0; ServiceWorker.prototype.postMessage = () => sent++;
    PerformanceObserver = class extends PerformanceObserver {
      constructor(hear) { super((list) => { hear(list); globalThis.heard = true; }); }
    };`);
  await page.goto(`${url}mine/index.html`);
  await eventually(() => page.evaluate("globalThis.heard")).toBe(true);
  expect(await page.evaluate("sent")).toBe(0);
  expect(await page.evaluate(() => caches.keys())).toEqual([]);
});
