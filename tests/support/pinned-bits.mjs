// What must not change by accident, for any build of the package.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { outcome } from "../browser/same-bits.mjs";

const DATA = fileURLToPath(new URL("../fixtures/data", import.meta.url));

/**
 * @typedef {object} PinnedCase
 * @property {string} source Within the fixtures' data.
 * @property {string} [convert] The type to convert it to first.
 * @property {import("nextword").LoadOptions} [options]
 * @property {number} tokens The length of the prompt.
 * @property {object} [results]
 */

/**
 * @param {string} dist
 * @param {PinnedCase} pinned
 * @returns {Promise<object>}
 */
export async function measure(dist, { source, convert, options = {}, tokens }) {
  const nextword = await import(pathToFileURL(join(dist, "index.js")).href);
  const way = /** @type {const} */ ({ threads: 1, simd: "plain", chunk: tokens });
  const run = (/** @type {string} */ path) => outcome(nextword, { source: path, options, tokens }, way);
  if (!convert) return run(join(DATA, source));

  const folder = await mkdtemp(join(tmpdir(), "nextword-"));
  try {
    const file = join(folder, "model.gguf");
    const command = [
      join(dist, "cli.js"),
      "convert",
      join(DATA, source),
      "--type",
      convert,
      "--no-calibrate",
      "-o",
      file,
    ];
    await promisify(execFile)(process.execPath, command);
    const hash = createHash("sha256").update(await readFile(file));
    return { file: hash.digest("base64"), ...(await run(file)) };
  } finally {
    await rm(folder, { recursive: true });
  }
}
