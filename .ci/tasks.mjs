// The npm scripts: `node .ci/tasks.mjs TASK [ARGUMENTS]`. docs/architecture.md lists them.
// Files that need npm packages are imported late, since a fresh clone has none yet.
import { statSync } from "node:fs";
import { join } from "node:path";
import { fuzz, testNative, testWasm } from "../tests/cpp/run.mjs";
import { buildTargets, wasmTree } from "../wasm/toolchain/cmake.mjs";
import { npmProgram, root, run } from "../wasm/toolchain/system.mjs";
import { checkSize } from "../web/tools/size.mjs";
import { lint } from "./lint.mjs";
import { tidy } from "./tidy.mjs";

const NEEDS_WSL =
  "Building Nextword on Windows needs WSL. Run `wsl --install`, then install Node and clone the project inside WSL.";

/** @param {string} folder */
async function installDependencies(folder) {
  const changed = (/** @type {string} */ file) =>
    statSync(join(folder, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changed("node_modules/.package-lock.json") > changed("package-lock.json")) return;
  const options = ["--no-save", "--include=dev", "--no-audit", "--no-fund", "--no-dry-run"];
  await run("npm", ["install", ...options], { cwd: folder });
}

/** @param {string[]} targets */
async function buildWasm(targets) {
  await buildTargets(await wasmTree(), targets.length > 0 ? targets : ["modules"]);
}

async function bundle() {
  await (await import("../web/tools/bundle.mjs")).bundle();
}

async function build() {
  console.log("Building. The first build takes some minutes.");
  await buildWasm([]);
  await bundle();
}

async function buildForTests() {
  const { installBrowsers } = await import("../tests/support/find-browsers.mjs");
  await Promise.all([installBrowsers(), build(), installDependencies(join(root, "tests/fixtures"))]);
}

/** @type {Record<string, (args: string[]) => Promise<void>>} */
const TASKS = {
  async start() {
    await build();
    await (await import("../web/tools/start.mjs")).servePage();
  },
  async test() {
    await buildForTests();
    await testWasm([]);
    await run(npmProgram("vitest"), ["run"]);
  },
  async lint(paths) {
    await lint("check", paths);
    await run(npmProgram("tsc"), []);
    if (paths.length === 0) (await import("../web/tools/reference.mjs")).checkReference();
    await tidy(paths);
  },
  async "lint:package"() {
    await checkSize();
    await run(npmProgram("publint"), ["--strict"]);
  },
  async reference() {
    // The command's help is read from its bundle.
    await bundle();
    (await import("../web/tools/reference.mjs")).writeReference();
  },
  async bench(args) {
    await buildForTests();
    await (await import("../tests/bench/run.mjs")).runBenchmark(args);
  },
  build,
  "build:wasm": buildWasm,
  "build:web": bundle,
  "test:cpp": testWasm,
  "test:native": testNative,
  fuzz,
  format: (paths) => lint("mend", paths),
  prepare: build,
};

/** npm runs `prepare` before it packs or installs from git, but also after a plain install in a checkout. */
function isPlainInstall() {
  const { npm_command: command = "", npm_config_local_prefix: project } = process.env;
  return ["ci", "install", "update", "uninstall"].includes(command) && project === root;
}

const [name = "", ...args] = process.argv.slice(2);
try {
  if (!Object.hasOwn(TASKS, name)) throw new Error(`Choose a task from: ${Object.keys(TASKS).join(", ")}.`);
  if (name !== "prepare" || !isPlainInstall()) {
    if (process.platform === "win32") throw new Error(NEEDS_WSL);
    await installDependencies(root);
    await TASKS[name](args);
  }
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
