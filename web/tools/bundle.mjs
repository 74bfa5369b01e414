// Bundles web/ into dist/, beside the WASM modules. Each entry of the package is a script there, and they all
// share index.js. The worker and the scripts that it fetches on demand stand beside them, the page is in
// app/, and what only the command loads is in calibration/.
import { readdirSync, readFileSync } from "node:fs";
import { chmod, mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build as rolldown } from "rolldown";
import { build as vite } from "vite";
import { quick } from "../../wasm/toolchain/cmake.mjs";
import { copyCalibrator, copyModules } from "../../wasm/toolchain/modules.mjs";
import { root } from "../../wasm/toolchain/system.mjs";
import { breakLines } from "./break-lines.mjs";
import { writeDeclarations } from "./declarations.mjs";
import { thirdPartyNotices } from "./notices.mjs";
import { bundleServiceWorker } from "./service-worker.mjs";

const DIST = join(root, "dist");

/** Leaves imports of the library and of its peers as imports, so that a page holds one copy of each. */
const SHARE_LIBRARY = {
  input: { external: ["nextword", /^@codemirror\//] },
  output: { paths: { nextword: "./index.js" } },
  plugins: [breakLines],
};

/** The detector of encodings is a hundred times the size of the rest, so a user's bundler must be able to drop it. */
const SHARE_LIBRARY_AND_DETECTOR = {
  input: { external: ["nextword", "../files/decode-text.ts"], makeAbsoluteExternalsRelative: false },
  output: { paths: { nextword: "./index.js", "../files/decode-text.ts": "./decode-text.js" } },
  plugins: [breakLines],
};

/** Every source file that has gone into a bundle. */
const bundledFiles = new Set();

/** @type {import("rolldown").Plugin} */
const noteBundledFiles = {
  name: "note-bundled-files",
  renderChunk(_code, chunk) {
    for (const file of chunk.moduleIds) bundledFiles.add(file);
  },
};

/**
 * Every visitor fetches index.js, which needs only what a name stands for.
 * @type {import("rolldown").Plugin}
 */
const slimCatalog = {
  name: "slim-catalog",
  load(file) {
    if (file !== join(root, "models/catalog.json")) return undefined;
    return JSON.stringify(JSON.parse(readFileSync(file, "utf8")), ["models", "name", "source"]);
  },
};

export async function bundle() {
  await rm(DIST, { recursive: true, force: true });
  await mkdir(DIST);
  await copyModules(DIST);
  await bundleScript("index", "web/lib/index.ts", { plugins: [slimCatalog, breakLines] });
  // Users' bundlers copy the worker as a plain file, so it cannot import a sibling by name.
  await bundleScript("worker", "web/lib/worker/main.ts", { output: { codeSplitting: false } });
  await bundleScript("cache", "web/lib/cache/index.ts", { plugins: [breakLines] });
  await bundleScript("chat", "web/lib/chat/encode.ts");
  await bundleScript("checksums", "web/lib/sources/checksums.ts");
  await bundleScript("constraints", "web/lib/constraint/compile.ts");
  await bundleScript("tasks", "web/lib/tasks/index.ts");
  await bundleScript("converter", "web/lib/checkpoint/convert.ts");
  await bundleScript("elements", "web/elements/index.ts", SHARE_LIBRARY);
  await bundleScript("decode-text", "web/files/decode-text.ts", SHARE_LIBRARY);
  await bundleScript("study", "web/study/index.ts", SHARE_LIBRARY_AND_DETECTOR);
  await bundleScript("autocomplete", "web/autocomplete/index.ts", SHARE_LIBRARY);
  await bundleScript("codemirror", "web/autocomplete/codemirror/index.ts", SHARE_LIBRARY);
  await bundleScript("ai-sdk", "web/adapters/ai-sdk/index.ts", SHARE_LIBRARY);
  await bundleScript("openai", "web/adapters/openai/index.ts", SHARE_LIBRARY);
  await bundleScript("prompt-api", "web/adapters/prompt-api/index.ts", SHARE_LIBRARY);
  await bundleScript("cli", "web/cli/main.ts", {
    input: { platform: "node" },
    output: { codeSplitting: false },
  });
  // In a folder of its own, so that it is not copied to sites.
  await bundleScript("calibration/worker", "web/cli/calibration/worker.ts", { input: { platform: "node" } });
  await copyCalibrator(join(DIST, "calibration"));
  await chmod(join(DIST, "cli.js"), 0o755);
  await writeManifest();
  await bundleApp();
  if (quick) return;
  await writeDeclarations(join(DIST, "types"));
  await writeFile(join(DIST, "THIRD-PARTY-NOTICES.txt"), await thirdPartyNotices(bundledFiles));
}

/** Node must take the scripts for modules also where this folder is copied to. */
async function writeManifest() {
  const scripts = readdirSync(DIST).filter((file) => file.endsWith(".js") && file !== "decode-text.js");
  const manifest = { type: "module", sideEffects: scripts.map((file) => `./${file}`) };
  await writeFile(join(DIST, "package.json"), `${JSON.stringify(manifest)}\n`);
}

/**
 * Rolldown, unlike Vite's library mode, leaves `new URL("./worker.js", import.meta.url)` as it is
 * written, which is how users' bundlers learn of the files to copy.
 * @param {string} name
 * @param {string} entry
 * @param {{input?: import("rolldown").InputOptions, output?: import("rolldown").OutputOptions, plugins?: import("rolldown").Plugin[]}} [options]
 */
async function bundleScript(name, entry, { input, output, plugins = [] } = {}) {
  await rolldown({
    cwd: root,
    input: { [name]: entry },
    transform: { target: "es2022" },
    plugins: [noteBundledFiles, ...plugins],
    ...input,
    output: { dir: DIST, chunkFileNames: `${name}-[name].js`, minify: !quick, ...output },
  });
}

async function bundleApp() {
  const app = join(root, "web/app");
  const pages = readdirSync(app).filter((file) => file.endsWith(".html"));
  await vite({
    configFile: false,
    logLevel: "warn",
    root: app,
    base: "./",
    plugins: [noteBundledFiles],
    resolve: { alias: [{ find: /^nextword$/, replacement: join(DIST, "index.js") }] },
    build: {
      outDir: join(DIST, "app"),
      emptyOutDir: true,
      target: "es2022",
      minify: !quick,
      assetsInlineLimit: 0,
      // The detector of encodings is one table, which only a reader who opens a text file fetches. size.mjs guards the rest.
      chunkSizeWarningLimit: Number.POSITIVE_INFINITY,
      modulePreload: { polyfill: false },
      rolldownOptions: { input: pages.map((page) => join(app, page)) },
    },
  });
  await bundleScript("app/offline", "web/app/offline/save-own-page.ts");
  await bundleServiceWorker(join(DIST, "app"));
}
