// Turns a Hugging Face checkpoint into a GGUF file that llama.cpp reads too. The output depends only on the
// folder's name and contents and on the type: it is the same on every machine.

import { isRecord } from "../../shared/json.ts";
import type { Folder } from "../sources/folder.ts";
import { unwrap } from "../worker/unwrap.ts";
import { type ModelConfig, readConfig } from "./config.ts";
import { type Encoder, startEncoder } from "./encoder.ts";
import { type MetadataEntry, paddingAfter, type TensorInfo, writeHeader } from "./gguf-writer.ts";
import { type Plan, planTensors, unstack } from "./plan.ts";
import { readShards, type Shard } from "./safetensors.ts";
import { samplingMetadata } from "./sampling.ts";
import { type JsonObject, readJson, readOptionalJson, readOptionalText } from "./text-files.ts";
import { type TokenizerFiles, tokenizerMetadata } from "./tokenizer.ts";
import { type ConversionType, WEIGHT_TYPES } from "./weight-types.ts";
import { convertWeights } from "./weights.ts";

export type { ConversionType };

export interface ConvertOptions {
  readonly type: ConversionType;
  /** Counts the bytes of weights read from the checkpoint, up to `downloadBytes`. */
  readonly onProgress?: ((loaded: number, total: number) => void) | undefined;
}

/** What the GGUF file's header lists. */
export interface Layout {
  readonly metadata: readonly MetadataEntry[];
  readonly tensors: readonly TensorInfo[];
}

export interface Conversion {
  readonly layout: Layout;
  /** The length of the GGUF file. */
  readonly size: number;
  /** The length of the checkpoint's weights. */
  readonly downloadBytes: number;
  /** The GGUF file. Its header is the first chunk, and no weights are read until more is asked for. */
  readonly chunks: AsyncIterable<Uint8Array>;
}

/**
 * Thrown by `chunks` if config.json ties the head to the embedding and the weights prove otherwise, as in many
 * merged fine-tunes. transformers then uses both matrices, and so does `corrected`, which starts the file again.
 */
export class StaleTieError extends Error {
  readonly corrected: Conversion;

  constructor(corrected: Conversion) {
    super("config.json has tie_word_embeddings = true, but the head differs from the embedding.");
    this.corrected = corrected;
  }
}

interface Checkpoint {
  readonly name: string;
  readonly config: ModelConfig;
  readonly shards: readonly Shard[];
  readonly sampling: readonly MetadataEntry[];
  readonly tokenizer: readonly MetadataEntry[];
}

/** Reads and checks everything but the weights themselves, which `chunks` reads in one pass. */
export async function convertCheckpoint(folder: Folder, options: ConvertOptions): Promise<Conversion> {
  const hint = "It is not a Hugging Face checkpoint. If it holds GGUF files, name one of them.";
  const json = await readJson(folder, "config.json", hint);
  const config = readConfig(json);
  const shards = (await readShards(folder)).map((shard) => unstack(shard, config.architecture));
  const files = await readTokenizerFiles(folder, json);
  const tokenizer = tokenizerMetadata(files, config.vocabSize);
  const sampling = samplingMetadata(files.generationConfig);
  const encoder = await startEncoder();
  return conversionOf({ name: folder.name, config, shards, sampling, tokenizer }, options, encoder);
}

function conversionOf(checkpoint: Checkpoint, options: ConvertOptions, encoder: Encoder): Conversion {
  const { name, config, shards, sampling, tokenizer } = checkpoint;
  const stored = shards.flatMap((shard) => shard.tensors);
  const family: MetadataEntry = {
    key: "general.architecture",
    type: "string",
    value: config.architecture.name,
  };
  const slots = unwrap(encoder.listSlots(writeHeader([family, ...config.metadata], []), config.vocabSize));
  const plan = planTensors(stored, config, slots, options.type);
  const metadata = [family, ...generalMetadata(name, plan), ...sampling, ...config.metadata, ...tokenizer];

  const divisors = config.ropeDivisors;
  const tensors = [...plan.tensors.values(), ...(divisors ? [ropeTensor(divisors)] : [])];
  const header = writeHeader(metadata, tensors);
  const downloadBytes = sum(shards.map((shard) => shard.size));

  async function* chunks(): AsyncGenerator<Uint8Array> {
    yield header;
    let loaded = 0;
    const onRead = (byteLength: number): void => {
      loaded += byteLength;
      options.onProgress?.(loaded, downloadBytes);
    };
    const unequalTwins = (): Error =>
      new StaleTieError(
        conversionOf({ ...checkpoint, config: { ...config, tied: false } }, options, encoder),
      );
    yield* convertWeights(shards, plan, { encoder, headSize: config.headSize, onRead, unequalTwins });
    if (divisors) {
      const bytes = new Uint8Array(divisors.buffer);
      yield Uint8Array.of(...bytes, ...new Uint8Array(paddingAfter(bytes.length)));
    }
  }
  const dataBytes = sum(tensors.map(({ byteLength }) => byteLength + paddingAfter(byteLength)));
  return { layout: { metadata, tensors }, size: header.length + dataBytes, downloadBytes, chunks: chunks() };
}

/** A GGUF file with a tokenizer and no tensors. It needs only tokenizer.json. */
export async function convertTokenizer(folder: Folder): Promise<Uint8Array> {
  const config = await readOptionalJson(folder, "config.json");
  return writeHeader(tokenizerMetadata(await readTokenizerFiles(folder, config)), []);
}

async function readTokenizerFiles(folder: Folder, config: JsonObject | undefined): Promise<TokenizerFiles> {
  const hint = "To make one, load the tokenizer in transformers and call save_pretrained().";
  return {
    config: isRecord(config?.text_config) ? { ...config.text_config, ...config } : config,
    tokenizer: await readJson(folder, "tokenizer.json", hint),
    tokenizerConfig: await readOptionalJson(folder, "tokenizer_config.json"),
    generationConfig: await readOptionalJson(folder, "generation_config.json"),
    chatTemplate: await readOptionalText(folder, "chat_template.jinja"),
  };
}

function generalMetadata(name: string, plan: Plan): MetadataEntry[] {
  const matrix = [...plan.tensors.values()].find((tensor) => tensor.name === "blk.0.ffn_up.weight");
  return [
    { key: "general.name", type: "string", value: name },
    { key: "general.file_type", type: "uint32", value: matrix?.to.fileType ?? 0 },
    { key: "general.quantization_version", type: "uint32", value: 2 },
  ];
}

function ropeTensor({ length, byteLength }: Float32Array): TensorInfo {
  return { name: "rope_freqs.weight", shape: [length], typeId: WEIGHT_TYPES.f32.id, byteLength };
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
