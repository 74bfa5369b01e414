import catalog from "../../models/catalog.json" with { type: "json" };
import { type FetchOptions, load, type Model } from "../lib/index.ts";
import { catalogSource } from "../lib/sources/catalog.ts";
import { type Arguments, definedOnly, type Flag } from "./command.ts";
import { withProgress } from "./terminal.ts";

export const SOURCE_HELP = `SOURCE is hf:owner/name[@revision][/file.gguf], the path or URL of a GGUF file or a checkpoint
folder, or one of ${catalog.models.map((model) => model.name).join(", ")}.
For a gated model, set HF_TOKEN.`;

export const QUANTIZATIONS = ["q4_0", "q5_0", "q8_0"] as const;

export const FETCH_FLAGS: Record<string, Flag> = {
  "hub-url": { value: "URL", help: "A mirror of the hub (default: $HF_ENDPOINT)" },
  quiet: { short: "q", help: "Print only errors on stderr" },
};

export const MODEL_FLAG: Flag = {
  value: "SOURCE",
  short: "m",
  help: `The model (default: ${catalog.default})`,
};

/** The flags that loadModel() reads. */
export const LOAD_FLAGS: Record<string, Flag> = {
  model: MODEL_FLAG,
  quantize: { value: "TYPE", help: `For a checkpoint: ${QUANTIZATIONS.join(", ")}` },
  precision: { value: "fast|f32", help: "f32 is the slow reference path" },
  threads: { value: "N", help: "Default: the number of cores, up to 8" },
  "context-length": { value: "N", help: "The most tokens that a text may have" },
  "no-cache": { help: "Neither read nor fill the model cache" },
  refresh: { help: "Ask the server whether the cached model is current" },
  ...FETCH_FLAGS,
};

/** Here a name always means the catalog's model, so that `evaluate ./gpt2 --against gpt2` compares two. */
export function sourceOf(text: string = catalog.default): string {
  return catalogSource(text);
}

export function hubOptions(args: Arguments): Pick<FetchOptions, "hubUrl" | "hubToken"> {
  const { HF_ENDPOINT, HF_TOKEN } = process.env;
  return definedOnly({
    hubUrl: args.text("hub-url") ?? (HF_ENDPOINT || undefined),
    hubToken: HF_TOKEN || undefined,
  });
}

export function loadModel(args: Arguments, signal: AbortSignal): Promise<Model> {
  const options = definedOnly({
    ...hubOptions(args),
    quantize: args.choice("quantize", QUANTIZATIONS),
    precision: args.choice("precision", ["fast", "f32"] as const),
    threads: args.number("threads"),
    contextLength: args.number("context-length"),
    draft: args.has("draft") ? sourceOf(args.text("draft")) : undefined,
    cache: !args.has("no-cache") && (args.has("refresh") ? ("refresh" as const) : true),
  });
  const source = sourceOf(args.text("model"));
  return withProgress(args.has("quiet"), (onProgress) => load(source, { ...options, signal, onProgress }));
}
