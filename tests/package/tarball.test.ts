// The packed package works in each kind of project, with no configuration.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { cp, mkdir, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { type BuildOptions, build as esbuild } from "esbuild";
import type { Browser } from "playwright-core";
import { createServer, build as viteBuild } from "vite";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import webpack from "webpack";
import { quick } from "../../wasm/toolchain/cmake.mjs";
import { npmProgram, outputOf, runQuietly } from "../../wasm/toolchain/system.mjs";
import { serve } from "../../web/tools/server.mjs";
import { launchChromium } from "../support/browser.ts";
import { failure, loadForTest, user } from "../support/chat-models.ts";
import { start } from "../support/cli.ts";
import { exampleWith } from "../support/docs.ts";
import { temporaryFolder } from "../support/model-host.ts";
import { ROOT } from "../support/paths.ts";
import {
  emptyProject,
  expected,
  install,
  pack,
  program,
  reportOf,
  resultAt,
  runInNode,
  writeModel,
} from "./project.ts";

const SHOW = "document.body.appendChild(document.createElement('pre')).textContent = ";

let project: string;
let model: string;
let browser: Browser;

beforeAll(async () => {
  project = await emptyProject();
  await install(project, await pack(join(project, "packed")));
  await mkdir(join(project, "node_modules/@types"));
  for (const name of [
    "@ai-sdk",
    "@codemirror",
    "@types/dom-chromium-ai",
    "ai",
    "openai",
    "vue",
    "esbuild",
    ".bin/esbuild",
  ])
    await symlink(join(ROOT, "node_modules", name), join(project, "node_modules", name));
  await mkdir(join(project, "src"));
  await writeFile(join(project, "src/index.js"), program("./model/", SHOW));
  await writeFile(join(project, "index.html"), page(`<script type="module" src="./src/index.js"></script>`));
  model = await writeModel(join(project, "public/model"));
  browser = await launchChromium();
});

afterAll(async () => {
  await browser?.close();
  await rm(project, { recursive: true });
});

function page(head: string): string {
  return `<!doctype html><html><head><title>App</title>${head}</head><body></body></html>`;
}

/** Serves a folder under a sub-path, first as most hosts do and then with the headers that allow threads. */
async function expectSiteToWork(folder: string, html?: string): Promise<void> {
  for (const isolated of [false, true]) {
    const mounts = { "/some/path/model/": model, "/some/path/": join(project, folder) };
    const server = await serve({ isolated, mounts, pages: html ? { "/some/path/": html } : {} });
    onTestFinished(server.close);
    expect(await resultAt(browser, `${server.url}/some/path/`)).toEqual(expected(isolated ? 2 : 1));
  }
}

describe("in Node", () => {
  test("the library generates, and lets the process exit", async () => {
    expect(await runInNode(project)).toEqual(expected(2));
  });

  test("an uncaught error shows its message, and no wall of code", async () => {
    await writeFile(
      join(project, "fails.mjs"),
      'import { load } from "nextword"; await load("absent.gguf");',
    );
    const { stderr } = await start(process.execPath, ["fails.mjs"], project).ended;
    expect(stderr).toMatch(/^NextwordError: Found no model/m);
    expect(stderr.length).toBeLessThan(2500);
  });

  test("the links of the README and the manual lead to files of the package", () => {
    const folder = join(project, "node_modules/nextword");
    const pages = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) =>
      file.endsWith(".md"),
    );
    const linked = pages.flatMap((page) =>
      [
        ...readFileSync(join(folder, page), "utf8")
          .replace(/```.*?```/gs, "")
          .matchAll(/\]\((?!https:)([^)#]+)/g),
      ].map(([, path]) => join(page, "..", path)),
    );
    expect(linked).toContain("docs/guide.md");
    expect(linked.filter((file) => !existsSync(join(folder, file)))).toEqual([]);
  });

  test("the command is installed", () => {
    expect(outputOf(join(project, "node_modules/.bin/nextword"), ["--help"], { cwd: project })).toContain(
      "convert",
    );
  });

  // A quick build writes no types.
  test.skipIf(quick)("the types stand alone, and catch a wrong option", async () => {
    const source = `import { load } from "nextword";
      import "nextword/autocomplete";
      import "nextword/codemirror";
      import "nextword/elements";
      import "nextword/study";
      import { nextword } from "nextword/ai-sdk";
      import { createFetch } from "nextword/openai";
      import { createLanguageModel } from "nextword/prompt-api";
      const model = await load("model.gguf");
      export const standard: typeof LanguageModel = createLanguageModel(model);
      export const adapters: [{ specificationVersion: "v3" }, typeof fetch] = [nextword(model), createFetch(model)];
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
    expect(await resultAt(browser, server.resolvedUrls?.local[0] ?? "")).toEqual(expected(1));
  });

  test("a Vite build", async () => {
    await viteBuild({ root: project, base: "./", logLevel: "error", build: { outDir: "vite" } });
    await expectSiteToWork("vite");
  });

  test("a Vue app that keeps its model, session and chat in refs", async () => {
    const app = `import { createApp, h, ref } from "vue";
      const report = ref("");
      createApp({ render: () => h("pre", report.value) }).mount("body");
      ${program("./model/", "report.value = ", "(value) => ref(value).value")}`;
    await mkdir(join(project, "vue-app"));
    await writeFile(join(project, "vue-app/app.js"), app);
    await writeFile(
      join(project, "vue-app/index.html"),
      page(`<script type="module" src="./app.js"></script>`),
    );
    await viteBuild({ root: join(project, "vue-app"), base: "./", logLevel: "error" });
    await expectSiteToWork("vue-app/dist");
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

describe("an esbuild bundle", () => {
  const withAssetsAt = (url: string): string =>
    `import { setAssetsUrl } from "nextword"; setAssetsUrl(${JSON.stringify(url)});`;

  async function bundle(contents: string, outfile: string, options: BuildOptions): Promise<string> {
    await esbuild({
      stdin: { contents, resolveDir: project },
      bundle: true,
      outfile,
      logLevel: "error",
      ...options,
    });
    return outfile;
  }

  test.for(["esm", "cjs"] as const)(
    "for Node as %s finds the installed package, or else says what to do",
    async (format) => {
      const name = format === "esm" ? "main.mjs" : "main.cjs";
      const run = async (start: string, folder: string): Promise<unknown> =>
        reportOf(
          await bundle(start + program(model, "console.log"), join(folder, name), {
            platform: "node",
            format,
          }),
        );
      expect(await run("", join(project, "out"))).toEqual(expected(2));

      const elsewhere = temporaryFolder();
      const assets = join(elsewhere, "assets");
      await writeFile(join(elsewhere, "package.json"), JSON.stringify({ type: "commonjs" }));
      expect(await run("", elsewhere)).toEqual(failure("environment", "--external:nextword"));
      expect(await run(withAssetsAt(assets), elsewhere)).toEqual(failure("environment", "must be a copy of"));
      await cp(join(project, "node_modules/nextword/dist"), assets, { recursive: true });
      expect(await run(withAssetsAt(assets), elsewhere)).toEqual(expected(2));
    },
  );

  test.for(["esm", "iife"] as const)(
    "for a browser as %s says that it lacks the package's files",
    async (format) => {
      await bundle(program("./model/", SHOW), join(project, "bare/app.js"), { format });
      const pages = { "/": page(`<script type="module" src="app.js"></script>`) };
      const server = await serve({ mounts: { "/": join(project, "bare") }, pages });
      onTestFinished(server.close);
      expect(await resultAt(browser, server.url)).toEqual(failure("environment", "setAssetsUrl()"));
    },
  );

  test("for a browser runs both adapters", async () => {
    const app = `${withAssetsAt("/nextword/")}
      import { streamText } from "ai";
      import { nextword } from "nextword/ai-sdk";
      import { createFetch } from "nextword/openai";
      import OpenAI from "openai";
      const client = new OpenAI({ fetch: createFetch("/model/"), apiKey: "unused", baseURL: location.origin, dangerouslyAllowBrowser: true });
      const messages = [{ role: "user", content: "Hi" }];
      const openai = await client.chat.completions.stream({ model: "any", messages, max_tokens: 5, temperature: 0 }).finalContent();
      const aiSdk = await streamText({ model: nextword("/model/"), messages, maxOutputTokens: 5, temperature: 0 }).text;
      ${SHOW} JSON.stringify({ openai, aiSdk });`;
    const script = await bundle(app, join(project, "adapters/app.js"), { format: "esm" });
    const mounts = {
      "/app.js": script,
      "/model/": model,
      "/nextword/": join(project, "node_modules/nextword/dist"),
    };
    const server = await serve({
      mounts,
      pages: { "/": page(`<script type="module" src="app.js"></script>`) },
    });
    onTestFinished(server.close);
    const { text } = await (await loadForTest(model)).generate([user("Hi")], {
      maxTokens: 5,
      temperature: 0,
    });
    expect(await resultAt(browser, server.url)).toEqual({ openai: text, aiSdk: text });
  });

  test("for a browser works when it is built as the manual says", async () => {
    await writeFile(join(project, "app.js"), withAssetsAt("nextword/") + program("./model/", SHOW));
    await runQuietly("sh", ["-ec", exampleWith("docs/deploying.md", "sh", "esbuild")], { cwd: project });
    await expectSiteToWork("public", page(`<script defer src="app.js"></script>`));
  });
});

test("a bundle holds the detector of encodings only if it imports decodeText", async () => {
  const sizeWith = async (name: string) => {
    const stdin = { contents: `export { ${name} } from "nextword/study";`, resolveDir: project };
    const { outputFiles } = await esbuild({ stdin, bundle: true, minify: true, format: "esm", write: false });
    return outputFiles[0].contents.length;
  };
  expect(await sizeWith("study")).toBeLessThan(100_000);
  expect(await sizeWith("decodeText")).toBeGreaterThan(500_000);
});
