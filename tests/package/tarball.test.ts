// The packed package works in each kind of project, with no configuration.
import { cp, mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Browser } from "playwright-core";
import { createServer, build as viteBuild } from "vite";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import webpack from "webpack";
import { quick } from "../../wasm/toolchain/cmake.mjs";
import { serve } from "../../wasm/toolchain/server.mjs";
import { npmProgram, outputOf, runQuietly } from "../../wasm/toolchain/system.mjs";
import { launchChromium } from "../support/browser.ts";
import { EXPECTED_IDS, emptyProject, install, MODEL, pack, program, runInNode } from "./project.ts";

let project: string;
let browser: Browser;

beforeAll(async () => {
  project = await emptyProject();
  await install(project, await pack(join(project, "packed")));
  await mkdir(join(project, "src"));
  await writeFile(join(project, "src/index.js"), program("./model.gguf", "document.body.textContent = "));
  await writeFile(join(project, "index.html"), page(`<script type="module" src="./src/index.js"></script>`));
  await cp(MODEL, join(project, "public/model.gguf"));
  browser = await launchChromium();
});

afterAll(async () => {
  await browser?.close();
  await rm(project, { recursive: true });
});

function page(head: string): string {
  return `<!doctype html><html><head><title>App</title>${head}</head><body></body></html>`;
}

async function resultAt(url: string): Promise<unknown> {
  const tab = await browser.newPage();
  onTestFinished(() => tab.close());
  await tab.goto(url);
  return JSON.parse(await tab.locator("body", { hasText: "{" }).innerText());
}

/** Serves a folder under a sub-path, first as most hosts do and then with the headers that allow threads. */
async function expectSiteToWork(folder: string, html?: string): Promise<void> {
  for (const isolated of [false, true]) {
    const mounts = { "/some/path/model.gguf": MODEL, "/some/path/": join(project, folder) };
    const server = await serve({ isolated, mounts, pages: html ? { "/some/path/": html } : {} });
    onTestFinished(server.close);
    expect(await resultAt(`${server.url}/some/path/`)).toEqual({
      ids: EXPECTED_IDS,
      threads: isolated ? 2 : 1,
    });
  }
}

describe("in Node", () => {
  test("the library generates, and lets the process exit", async () => {
    expect(await runInNode(project)).toEqual({ ids: EXPECTED_IDS, threads: 2 });
  });

  test("the command is installed", () => {
    expect(outputOf(join(project, "node_modules/.bin/nextword"), ["--help"], { cwd: project })).toContain(
      "convert",
    );
  });

  // A quick build writes no types.
  test.skipIf(quick)("the types stand alone, and catch a wrong option", async () => {
    const source = `import { load } from "nextword";
      import "nextword/elements";
      const model = await load("model.gguf");
      export const text: string = (await model.generate("Hello", { topP: 0.9 })).text;
      // @ts-expect-error
      await model.generate("Hello", { top_p: 0.9 });`;
    await writeFile(join(project, "typed.ts"), source);
    const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
    await expect(
      runQuietly(npmProgram("tsc"), [...flags, "typed.ts"], { cwd: project }),
    ).resolves.toBeUndefined();
  });
});

describe("in Chromium", () => {
  test("a plain HTML page", async () => {
    const imports = JSON.stringify({ imports: { nextword: "./node_modules/nextword/dist/index.js" } });
    await expectSiteToWork(
      ".",
      page(`<script type="importmap">${imports}</script><script type="module" src="src/index.js"></script>`),
    );
  });

  test("Vite's development server", async () => {
    const server = await createServer({ root: project, logLevel: "error", server: { port: 0 } });
    onTestFinished(() => server.close());
    await server.listen();
    expect(await resultAt(server.resolvedUrls?.local[0] ?? "")).toEqual({ ids: EXPECTED_IDS, threads: 1 });
  });

  test("a Vite build", async () => {
    await viteBuild({ root: project, base: "./", logLevel: "error", build: { outDir: "vite" } });
    await expectSiteToWork("vite");
  });

  // webpack 5.114's minifier reorders two calls in Embind's code, unless that is minified already.
  test.skipIf(quick)("a webpack build", async () => {
    const compiler = webpack({
      context: project,
      mode: "production",
      output: { path: join(project, "webpack") },
    });
    const stats = await promisify(compiler.run.bind(compiler))();
    expect(stats?.toJson().errors).toEqual([]);
    await expectSiteToWork("webpack", page(`<script defer src="main.js"></script>`));
  });
});
