import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import catalog from "../../models/catalog.json" with { type: "json" };
import type { ConversionType } from "../lib/checkpoint/convert.ts";
import { DEFAULT_QUANTIZATION } from "../lib/checkpoint/weight-types.ts";
import { load } from "../lib/index.ts";
import { resolveSource } from "../lib/sources/resolve.ts";
import { CALIBRATION_FLAGS, calibrationOf } from "./calibration/calibrate.ts";
import { type Arguments, type Command, usageError } from "./command.ts";
import { FETCH_FLAGS, hubOptions, MODEL_FLAG, QUANTIZATIONS, SOURCE_HELP, sourceOf } from "./model-flags.ts";
import { jsonFile, SiteFolder } from "./site-folder.ts";
import { StagedGguf, splitName } from "./staged-gguf.ts";
import { removeAbandoned, stagingPath } from "./staging.ts";
import { megabytes } from "./terminal.ts";
import { writeModel } from "./write-model.ts";

const PACKAGE = dirname(fileURLToPath(import.meta.url));
const DEFAULT_MAX_MEGABYTES = 100;
const MAX_PIECES = 9999;
const MAX_STARTER_BYTES = 100e6;

interface Wanted {
  /** Its place in site.json. */
  key: "model" | "starter";
  given: string;
  type: ConversionType | undefined;
}

interface SiteModel {
  name: string;
  chat: boolean;
  url: string;
  bytes: number;
}

export const site: Command = {
  usage: "DIR [options]",
  summary: `Write a static site with the page, the embed script and a model.

It works offline and under any sub-path. Run the command again to update it. Files are replaced only once
all the new ones are ready. A page that you have edited stays, with the scripts that it names, and a run
that would change an edited site.json is refused.

A starter may have up to 100 MB. --type does not apply to it: pythia-14m gets the starter type, and other
checkpoints get q8_0.

To open the site offline at its address without the last slash, such as /demo, browsers must cache the
host's redirect. If your host forbids that, send "Service-Worker-Allowed: /demo" with service-worker.js.

${SOURCE_HELP}`,
  maxPositionals: 1,
  flags: {
    model: MODEL_FLAG,
    starter: { value: "SOURCE", help: "A tiny model that loads unasked, such as pythia-14m" },
    type: {
      value: "TYPE",
      short: "t",
      help: `For a checkpoint: ${QUANTIZATIONS.join(", ")} (default: ${DEFAULT_QUANTIZATION})`,
    },
    ...CALIBRATION_FLAGS,
    "max-file-size": {
      value: "MB",
      help: `Cut a larger model into pieces (default: ${DEFAULT_MAX_MEGABYTES})`,
    },
    autoload: { help: "Download the model when the page opens, without asking" },
    ...FETCH_FLAGS,
  },

  async run(args: Arguments, signal: AbortSignal): Promise<void> {
    const [folder] = args.positionals;
    if (!folder) throw usageError("Name the folder to write.");
    const type = args.choice("type", QUANTIZATIONS);
    const maxBytes = Math.floor(1e6 * (args.number("max-file-size") ?? DEFAULT_MAX_MEGABYTES));
    if (maxBytes < 10_000) throw usageError("--max-file-size must be at least 0.01.");
    const given = sourceOf(args.text("model"));
    const wanted: Wanted[] = [{ key: "model", given, type }];
    if (args.has("starter")) wanted.unshift(starterOf(sourceOf(args.text("starter")), given));
    const sources = wanted.map((each) => ({ ...each, source: resolveSource(each.given, hubOptions(args)) }));
    const calibration = await calibrationOf(args, given, type, signal);
    const contents = packageFiles();
    using siteFolder = await SiteFolder.open(folder, [...contents.keys(), "site.json"]);

    // A model in pieces loads only under its real names, so it gets those in a folder of its own first.
    removeAbandoned(join(folder, "models"));
    const staging = stagingPath(join(folder, "models"));
    mkdirSync(staging, { recursive: true });
    using _staging = { [Symbol.dispose]: () => rmSync(staging, { recursive: true, force: true }) };
    const models: Partial<Record<Wanted["key"], SiteModel>> = {};
    for (const { key, given, type, source } of sources) {
      const staged = new StagedGguf(staging, maxBytes);
      try {
        const writing = { type, calibration: key === "model" ? calibration : undefined };
        await writeModel(source, { ...writing, folder: staging, args, signal }, staged);
        if (key === "starter") checkStarterSize(staged.bytes);
        models[key] = await nameModel(staged, modelFileNames(staged, given), staging, signal);
      } finally {
        staged.discard();
      }
    }

    const { model, starter } = models;
    contents.set("site.json", jsonFile({ version: 1, model, starter, autoload: args.has("autoload") }));
    const modelFiles = new Map(readdirSync(staging).map((name) => [`models/${name}`, join(staging, name)]));
    for (const file of siteFolder.update(contents, modelFiles)) {
      console.error(
        `nextword: Kept ${join(folder, file)}, which seems to have been edited. For this release's own, move it away and run the command again.`,
      );
    }
    const described = [model, starter].flatMap((each) =>
      each ? `${each.name} (${megabytes(each.bytes)}) at ${each.url}` : [],
    );
    if (!args.has("quiet")) console.error(`Wrote ${folder}, with ${described.join(", and the starter ")}`);
  },
};

/** The starter's mix of types suits only the models that the catalog marks for it. */
function starterOf(given: string, main: string): Wanted {
  if (given === main)
    throw usageError("--starter is the same as --model. Use --autoload to load that unasked.");
  const suited = catalog.models.some((model) => model.source === given && "starter" in model);
  return { key: "starter", given, type: suited ? "starter" : undefined };
}

function checkStarterSize(bytes: number): void {
  if (bytes <= MAX_STARTER_BYTES) return;
  throw usageError(
    `Every visitor downloads the starter, so it may have ${megabytes(MAX_STARTER_BYTES)}, and this one has ${megabytes(bytes)}. Try pythia-14m.`,
  );
}

/** The package's files, by their paths in the site. */
function packageFiles(): Map<string, Buffer> {
  const app = join(PACKAGE, "app");
  const page = readdirSync(app, { recursive: true, encoding: "utf8" }).filter((file) =>
    statSync(join(app, file)).isFile(),
  );
  const library = readdirSync(PACKAGE).filter((file) => /\.(js|wasm)$/.test(file) && file !== "cli.js");
  return new Map([
    ...page.map((file) => [file.replaceAll(sep, "/"), readFileSync(join(app, file))] as const),
    ...library.map((file) => [`nextword/${file}`, readFileSync(join(PACKAGE, file))] as const),
  ]);
}

/** Gives the model's files their names in `folder`, and throws unless it loads. */
async function nameModel(
  staged: StagedGguf,
  names: readonly string[],
  folder: string,
  signal: AbortSignal,
): Promise<SiteModel> {
  const paths = names.map((name) => resolve(folder, name));
  for (const [index, path] of staged.parts.flat().entries()) renameSync(path, paths[index] as string);
  const model = await load(paths[0] as string, { threads: 1, signal });
  model.dispose();
  if (model.info.recording) throw usageError("A site needs a model that takes any prompt, not a recording.");
  return { name: model.info.name, chat: model.info.chat, url: `models/${names[0]}`, bytes: staged.bytes };
}

/** The cache never asks whether a file with such a name has changed (web/lib/sources/freshness.ts). */
function modelFileNames({ parts, hash }: StagedGguf, source: string): string[] {
  const name =
    basename(source)
      .replace(/(\.gguf|[@?]).*/, "")
      .replace(/^\.+|[^\w.-]/g, "") || "model";
  const stem = `${name}-${hash.digest("hex").slice(0, 10)}`;
  const pieces = parts.flat();
  if (pieces.length === 1) return [`${stem}.gguf`];
  if (pieces.length > MAX_PIECES) throw usageError("--max-file-size is too small for this model.");
  if (parts.length === 1) return pieces.map((_, index) => `${stem}.gguf.part${index + 1}of${pieces.length}`);
  if (pieces.length > parts.length) {
    throw usageError("A part of this split model is larger than --max-file-size. Merge the parts first.");
  }
  return parts.map((_, index) => splitName(stem, index, parts.length));
}
