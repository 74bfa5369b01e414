import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Browser, BrowserContext, BrowserContextOptions, Locator, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { launchChromium } from "../../support/browser.ts";
import { DIST, FIXTURES } from "../../support/paths.ts";
import { type Server, type ServerOptions, startServer } from "../../support/server.ts";

export const TINY_MODEL = join(FIXTURES, "models/llama/model-f32.gguf");

export interface Harness {
  server: Server;
  /** Opens a path or URL in a fresh profile. An uncaught error in the page fails the test. */
  open(address: string, options?: BrowserContextOptions): Promise<Page>;
}

/** One browser and one server for a file of tests. The page is at /app/, and offers the tiny model. */
export function useHarness(options: ServerOptions = {}): Harness {
  let browser: Browser;
  const contexts: BrowserContext[] = [];
  const errors: Error[] = [];
  const harness = {
    async open(address, contextOptions) {
      const context = await browser.newContext({
        baseURL: harness.server.url,
        viewport: { width: 1440, height: 1000 },
        reducedMotion: "reduce",
        serviceWorkers: "block",
        ...contextOptions,
      });
      contexts.push(context);
      const page = await context.newPage();
      page.on("pageerror", (error) => errors.push(error));
      await page.goto(address);
      return page;
    },
  } as Harness;

  beforeAll(async () => {
    const site = { version: 1, model: { name: "Tiny", url: "../tiny.gguf", bytes: 2e6 }, autoload: false };
    harness.server = await startServer({
      ...options,
      mounts: { "/app/": join(DIST, "app"), "/tiny.gguf": TINY_MODEL, ...options.mounts },
      pages: { "/app/site.json": JSON.stringify(site), ...options.pages },
    });
    browser = await launchChromium();
  });
  afterEach(async () => {
    await Promise.all(contexts.splice(0).map((context) => context.close()));
    harness.server.requests.length = 0;
    expect(errors.splice(0)).toEqual([]);
  });
  afterAll(() => Promise.all([browser.close(), harness.server.close()]));
  return harness;
}

export function htmlPage(body: string): string {
  return `<!doctype html><html lang="en"><title>Test</title><link rel="icon" href="data:,">${body}`;
}

/** Asserts on something that the page will come to show. */
export function eventually<T>(read: () => Promise<T>): ReturnType<typeof expect.poll<T>> {
  return expect.poll(read, { timeout: 30_000, interval: 40 });
}

/** The text of each match, with runs of white space as one space. */
export async function texts(locator: Locator): Promise<string[]> {
  return (await locator.allTextContents()).map((text) => text.replace(/\s+/g, " ").trim());
}

export async function text(locator: Locator): Promise<string> {
  return (await texts(locator)).join("");
}

export function press(scope: Page | Locator, name: string | RegExp): Promise<void> {
  return scope.getByRole("button", { name, exact: true }).click();
}

export function slide(scope: Page | Locator, name: string, value: number): Promise<void> {
  return scope.getByRole("slider", { name, exact: true }).fill(String(value));
}

export function stage(scope: Page | Locator, name: string): Locator {
  return scope.locator(`[data-stage=${name}]`);
}

export function chances(scope: Page | Locator, name: string): Promise<string[]> {
  return texts(stage(scope, name).locator(".value"));
}

/** Kept, cut, entropy and equivalent choices. */
export function figures(scope: Page | Locator, name: string): Promise<string[]> {
  return texts(stage(scope, name).locator("dd"));
}

export async function generated(page: Page): Promise<string> {
  return (await text(page.locator(".word:not(.next)"))).replaceAll("·", " ");
}

export async function generate(page: Page, tokens: number): Promise<string> {
  await press(page, "Generate");
  await eventually(() => page.locator(".word:not(.next)").count()).toBe(tokens);
  await page.getByRole("button", { name: "Generate" }).waitFor();
  return generated(page);
}

export async function saveRun(page: Page) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save as JSON")]);
  return JSON.parse(await readFile(await download.path(), "utf8"));
}

/** Leaves the page, and gives what the code prints. It needs leave to read the clipboard. */
export async function runCopiedCode(page: Page): Promise<string> {
  await press(page, "Copy as code");
  await page.getByText("Code copied.").waitFor();
  const content = await page.evaluate(() => navigator.clipboard.readText());
  await page.goto("/blank.html");
  const [printed] = await Promise.all([
    page.waitForEvent("console"),
    page.addScriptTag({ type: "module", content }),
  ]);
  return printed.text();
}
