// Real Next.js apps, built for production from the packed package, with no configuration.
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { cached } from "../../wasm/toolchain/cache.mjs";
import { runQuietly } from "../../wasm/toolchain/system.mjs";
import { launchChromium } from "../support/browser.ts";
import { loadForTest } from "../support/chat-models.ts";
import { type Run, start } from "../support/cli.ts";
import { examples } from "../support/docs.ts";
import { emptyProject, expected, install, mainModule, pack, resultAt, writeModel } from "./project.ts";

process.env.NEXT_TELEMETRY_DISABLED = "1";

/** Next.js is large, so it goes into the tools' cache. Apps are made below it, as in a monorepo. */
function installNext(version: string): Promise<string> {
  return cached(`next-${version}`, async (folder) => {
    const { react, "react-dom": reactDom } = manifest.devDependencies;
    const dependencies = { next: version, react, "react-dom": reactDom };
    await mkdir(folder);
    await writeFile(join(folder, "package.json"), JSON.stringify({ private: true, dependencies }));
    await runQuietly("npm", ["install", "--no-audit", "--no-fund", "--ignore-scripts"], { cwd: folder });
  });
}

function appFiles(model: string): Record<string, string> {
  const [fromManual = ""] = examples("docs/deploying.md", "jsx");
  return {
    "app/layout.js": "export default ({ children }) => <html><body>{children}</body></html>;",
    "app/page.js": fromManual.replace(/"hf:[^"]+"/, '"/model/config.json"'),
    "app/nested/report/page.js": `"use client";
      import { useEffect, useState } from "react";
      ${mainModule("/model/config.json")}
      export default function Page() {
        const [report, setReport] = useState("");
        useEffect(() => void main().then(setReport), []);
        return <pre>{report}</pre>;
      }`,
    "app/api/route.js": `${mainModule(model)}
      export const POST = async () => new Response(await main());`,
    // Only for threads: nothing here is about the package.
    "next.config.mjs": `const headers = [
        { key: "Cross-Origin-Opener-Policy", value: "same-origin" },
        { key: "Cross-Origin-Embedder-Policy", value: "require-corp" },
      ];
      export default { headers: async () => [{ source: "/:path*", headers }] };`,
  };
}

function addressOf({ child, ended }: Run): Promise<string> {
  return new Promise((resolve, reject) => {
    child.stdout.on("data", (text: string) => {
      const [address] = /http:\/\/127\.0\.0\.1:\d+/.exec(text) ?? [];
      if (address) resolve(address);
    });
    ended.then(({ stderr }) => reject(new Error(stderr)));
  });
}

// Each version's default bundler.
describe.for([
  { version: "15.5.31", bundler: "webpack" },
  { version: "16.5.3", bundler: "Turbopack" },
])("Next.js $version with $bundler", ({ version }) => {
  let project: string;
  let model: string;
  let server: Run | undefined;
  let url: string;

  beforeAll(async () => {
    const root = await installNext(version);
    project = await emptyProject(root);
    await install(project, await pack(join(project, "packed")));
    for (const name of ["packed", "package-lock.json"]) await rm(join(project, name), { recursive: true });
    model = await writeModel(join(project, "public/model"));
    for (const [name, text] of Object.entries(appFiles(model))) {
      await mkdir(dirname(join(project, name)), { recursive: true });
      await writeFile(join(project, name), text);
    }
    const next = join(root, "node_modules/next/dist/bin/next");
    // Next.js expects to choose this itself.
    const { NODE_ENV: _, ...env } = process.env;
    await runQuietly(process.execPath, [next, "build"], { cwd: project, env });
    server = start(process.execPath, [next, "start", "--hostname", "127.0.0.1", "--port", "0"], project);
    url = await addressOf(server);
  });

  afterAll(async () => {
    server?.child.kill();
    await server?.ended;
    if (project) await rm(project, { recursive: true });
  });

  test("a route handler", async () => {
    expect(await (await fetch(`${url}/api`, { method: "POST" })).json()).toEqual(expected(2));
  });

  test("client components, and the manual's among them", async () => {
    const browser = await launchChromium();
    onTestFinished(() => browser.close());
    expect(await resultAt(browser, `${url}/nested/report`)).toEqual(expected(2));

    const tab = await browser.newPage();
    await tab.goto(url, { waitUntil: "networkidle" });
    await tab.getByRole("button").click();
    const { text } = await (await loadForTest(model)).generate("Once upon a time", {
      maxTokens: 8,
      temperature: 0,
    });
    expect(await tab.locator("output:not(:empty)").textContent()).toBe(text);
  });
});
