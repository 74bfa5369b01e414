// The budget for what a visitor downloads.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { root } from "../../wasm/toolchain/system.mjs";

const BUDGET_BYTES = 200_000;
const PAGE_BUDGET_BYTES = 320_000;
const DIST = join(root, "dist");

/**
 * @param {string} file
 * @returns {number}
 */
export function gzippedSize(file) {
  return gzipSync(readFileSync(file), { level: 9 }).length;
}

/** Prints the size of all that generating from a GGUF file fetches, for each module, and checks it. */
export async function checkSize() {
  const scripts = [...withStaticImports("index.js"), "worker.js"];
  const modules = readdirSync(DIST).filter((file) => /^core-.*\.wasm$/.test(file));
  if (modules.length === 0) throw new Error("dist/ has no WASM modules. Run `npm run build` first.");
  const totals = modules.map((wasm) => {
    const files = [...scripts, wasm.replace(".wasm", ".js"), wasm];
    const sizes = files.map((file) => gzippedSize(join(DIST, file)));
    const total = sizes.reduce((sum, size) => sum + size);
    console.log(
      `${kilobytes(total)} gzipped: ${files.map((file, i) => `${file} ${kilobytes(sizes[i])}`).join(", ")}`,
    );
    return total;
  });
  if (Math.max(...totals) > BUDGET_BYTES)
    throw new Error(`That is over the budget of ${kilobytes(BUDGET_BYTES)}.`);
  checkPageSize();
}

/** The page saves its scripts on a first visit, except for the detector of encodings. The cores are counted above. */
function checkPageSize() {
  const assets = join(DIST, "app/assets");
  const scripts = readdirSync(assets).filter((file) => /^(?!decode-text-|core-).*\.js$/.test(file));
  const total = scripts.reduce((sum, file) => sum + gzippedSize(join(assets, file)), 0);
  console.log(`${kilobytes(total)} gzipped: the page's scripts`);
  if (total > PAGE_BUDGET_BYTES)
    throw new Error(`That is over the budget of ${kilobytes(PAGE_BUDGET_BYTES)}.`);
}

/** @param {string} entry */
function withStaticImports(entry) {
  const files = new Set([entry]);
  for (const file of files) {
    const imports = readFileSync(join(DIST, file), "utf8").matchAll(/\b(?:from|import)\s*"\.\/(.+?)"/g);
    for (const [, name] of imports) files.add(name);
  }
  return files;
}

/**
 * @param {number} bytes
 * @returns {string}
 */
export function kilobytes(bytes) {
  return `${(bytes / 1000).toFixed(1)} KB`;
}
