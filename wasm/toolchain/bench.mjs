// Compiles the benchmark, since neither Node 20 nor a browser runs TypeScript, and starts it.
import { join } from "node:path";
import { build } from "rolldown";
import { root, run } from "./system.mjs";

/** As deep as tests/bench, so that its imports of this folder's files hold as they are written. */
const OUTPUT = join(root, "build/bench");

/** @param {string[]} args */
export async function runBenchmark(args) {
  await build({
    cwd: root,
    input: "tests/bench/main.ts",
    platform: "node",
    transform: { target: "node20" },
    external: [/\.mjs$/, "nextword", "playwright-core", "puppeteer-core"],
    makeAbsoluteExternalsRelative: false,
    output: { file: join(OUTPUT, "main.js") },
  });
  await build({
    cwd: root,
    input: "tests/bench/page/main.ts",
    external: ["nextword"],
    output: { file: join(OUTPUT, "page.js"), paths: { nextword: "/nextword/index.js" } },
  });
  await run(process.execPath, [join(OUTPUT, "main.js"), ...args]);
}
