// The browser and the server in which the benchmark runs.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import type { BrowserContext } from "playwright-core";
import type { Browser as Firefox } from "puppeteer-core";
import { type Server, serve } from "../../web/tools/server.mjs";
import { gzippedSize } from "../../web/tools/size.mjs";
import { launchChromiumWithProfile } from "../support/browser.ts";
import { launchFirefox } from "../support/firefox.ts";
import { DIST, ROOT } from "../support/paths.ts";
import { wllamaFolder } from "./downloads.ts";
import { openNative } from "./native.ts";
import type { PageCalls } from "./page/main.ts";
import { OTHER_BUILD, type Runtime } from "./runtime.ts";

const PAGE = `<!doctype html><title>Benchmark</title><link rel="icon" href="data:,">
<script type="module" src="page.js"></script>`;

/** What Playwright's and Puppeteer's pages have in common. */
interface Page {
  goto(url: string): Promise<unknown>;
  evaluate(script: string): Promise<unknown>;
  close(): Promise<void>;
}

export interface Tab {
  call<Name extends keyof PageCalls>(
    name: Name,
    ...args: Parameters<PageCalls[Name]>
  ): ReturnType<PageCalls[Name]>;
  close(): Promise<void>;
}

export class Lab {
  private constructor(
    readonly browser: BrowserContext | Firefox,
    private readonly server: Server,
    private readonly mounts: Record<string, string>,
    private readonly profile: string,
  ) {}

  /** The browser gets a profile on disk, since a private window would hold cached models in memory. */
  static async open(
    browserName: string,
    peers: string[],
    otherBuild: string,
    chromiumFlags: string[] = [],
  ): Promise<Lab> {
    const mounts: Record<string, string> = {
      "/nextword/": DIST,
      ...(otherBuild && { [`/${OTHER_BUILD}/`]: otherBuild }),
      "/page.js": join(ROOT, "build/bench/page.js"),
    };
    for (const peer of peers.filter((name) => name.startsWith("wllama")))
      mounts[`/${peer}/`] = await wllamaFolder(peer);
    const profile = await mkdtemp(join(tmpdir(), "nextword-bench-"));
    const browser = await (browserName === "firefox"
      ? launchFirefox(profile)
      : launchChromiumWithProfile(profile, chromiumFlags));
    return new Lab(browser, await serve({ isolated: true, mounts, pages: { "/": PAGE } }), mounts, profile);
  }

  async version(): Promise<string> {
    const { browser } = this;
    return "version" in browser ? browser.version() : `Chromium ${browser.browser()?.version()}`;
  }

  /** Serves a model's file, and gives its URL. */
  urlOf(file: string): string {
    const path = `/models/${basename(dirname(file))}-${basename(file)}`;
    this.mounts[path] = file;
    return this.server.url + encodeURI(path);
  }

  async openTab(): Promise<Tab> {
    const page: Page = await this.browser.newPage();
    await page.goto(this.server.url);
    const call = (name: string, ...args: unknown[]): unknown =>
      page.evaluate(`calls.${name}(...${JSON.stringify(args)})`);
    return { call: call as Tab["call"], close: () => page.close() };
  }

  async inTab<T>(work: (tab: Tab) => Promise<T>): Promise<T> {
    const tab = await this.openTab();
    return work(tab).finally(tab.close);
  }

  /** Each runtime has a tab to itself. */
  async openRuntime(name: string, file: string, threads: number): Promise<Runtime> {
    if (name === "native") return openNative(file, threads);
    const tab = await this.openTab();
    await tab.call("open", name, this.urlOf(file), threads);
    return {
      generate: (prompt, count) => tab.call("generate", prompt, count),
      dispose: () => tab.call("dispose").then(tab.close),
    };
  }

  /** The gzipped size of the JavaScript and WASM that the server is asked for while a runtime loads and generates. */
  async bytesFetched(name: string, file: string, threads: number): Promise<number> {
    const first = this.server.requests.length;
    const runtime = await this.openRuntime(name, file, threads);
    await runtime.generate("Once upon a time", 1);
    await runtime.dispose();
    const folder = `/${name}/`;
    const paths = new Set(this.server.requests.slice(first).filter((path) => path.startsWith(folder)));
    return [...paths].reduce(
      (sum, path) => sum + gzippedSize(join(this.mounts[folder], path.slice(folder.length))),
      0,
    );
  }

  async close(): Promise<void> {
    await this.browser.close();
    await this.server.close();
    await rm(this.profile, { recursive: true, force: true });
  }
}
