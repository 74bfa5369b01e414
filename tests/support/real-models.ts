// Real models from models/catalog.json, fetched once into the per-user cache. Where the hub cannot be
// reached these give undefined, and the tests that need them skip. A file that the hub does not have fails them.
import { createHash } from "node:crypto";
import { createReadStream, readdirSync, readFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { cached } from "../../wasm/toolchain/cache.mjs";
import { runQuietly } from "../../wasm/toolchain/system.mjs";
import { catalogEntry, convertCommand } from "../../web/tools/models.mjs";
import { ROOT } from "./paths.ts";

const HUB = process.env.HF_ENDPOINT || "https://huggingface.co";
const WEIGHTS = "model.safetensors";
const FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", WEIGHTS];
const OPTIONAL_FILES = ["generation_config.json"];
/** Models too large to fetch for each run, and the variable that may name a folder with the checkpoint. */
const LOCAL_ONLY = new Map([["granite-4.0-350m", "NEXTWORD_GRANITE"]]);
/** To a visitor without a token, the hub answers 401 for a repository that does not exist. */
const MISSING = [401, 404];

export class HubUnreachable extends Error {}

/** The folder of a checkpoint: the catalog's default, unless `name` is given. */
export async function realCheckpoint(name?: string): Promise<string | undefined> {
  const entry = catalogEntry(name);
  const variable = LOCAL_ONLY.get(entry.name);
  if (variable) return process.env[variable];
  const [repository, revision] = entry.source.replace("hf:", "").split("@");
  try {
    return await cached(`${entry.name}-${entry.sha256.slice(0, 8)}`, async (folder) => {
      await mkdir(folder);
      await downloadCheckpoint(`${HUB}/${repository}/resolve/${revision}`, folder);
      const hash = createHash("sha256");
      for await (const chunk of createReadStream(join(folder, WEIGHTS))) hash.update(chunk);
      if (hash.digest("hex") !== entry.sha256)
        throw new Error(`${entry.name} differs from the catalog's hash.`);
    });
  } catch (error) {
    if (!(error instanceof HubUnreachable)) throw error;
    console.warn(`The hub cannot be reached, so whatever needs ${entry.name} is skipped. ${error.message}`);
    return undefined;
  }
}

/** The path of the GGUF file that `nextword convert` makes of that checkpoint by plain rounding. */
export async function realGguf(name?: string, type = "q4_0"): Promise<string | undefined> {
  const checkpoint = await realCheckpoint(name);
  if (!checkpoint) return undefined;
  const folder = await cached(`${catalogEntry(name).name}-${type}-${converterVersion()}`, async (folder) => {
    await mkdir(folder);
    await runQuietly(process.execPath, [
      ...convertCommand(checkpoint, join(folder, "model.gguf"), type),
      "--no-calibrate",
    ]);
  });
  return join(folder, "model.gguf");
}

export async function downloadCheckpoint(base: string, folder: string): Promise<void> {
  for (const file of [...FILES, ...OPTIONAL_FILES]) {
    const url = `${base}/${file}`;
    const { ok, status, body } = await fetch(url).catch((error: Error) => {
      throw new HubUnreachable(`${url}: ${error.cause ?? error.message}`);
    });
    if (ok) await writeFile(join(folder, file), Readable.fromWeb(body as ReadableStream));
    else if (!MISSING.includes(status)) throw new HubUnreachable(`${url}: HTTP ${status}`);
    else if (FILES.includes(file)) throw new Error(`${url}: HTTP ${status}. Is models/catalog.json right?`);
  }
}

/** A hash of the converter's source, so that no test passes on a file that older code wrote. */
function converterVersion(): string {
  const sources = [
    ...readdirSync(join(ROOT, "web/lib/checkpoint")).map((file) => `web/lib/checkpoint/${file}`),
    "src/kernels/block_packing.h",
    "src/kernels/quantize.cc",
  ];
  const hash = createHash("sha256");
  for (const source of sources.sort()) hash.update(readFileSync(join(ROOT, source)));
  return hash.digest("hex").slice(0, 8);
}
