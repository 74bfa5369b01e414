// A larger model than the catalog has. Speed does not depend on what the weights are, so they are random.
import { randomBytes } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cached } from "../../wasm/toolchain/cache.mjs";
import { type MetadataEntry, writeHeader } from "../../web/lib/checkpoint/gguf-writer.ts";
import { tokenizerMetadata } from "../../web/lib/checkpoint/tokenizer.ts";
import { entryValue, packagedTokenizer, tokenizerFiles } from "../support/tokenizers.ts";

export const RANDOM_MODEL = "random-0.5b";

const ALIGNMENT = 32;

/** The shape of Qwen2.5-0.5B. */
const [LAYERS, WIDTH, HIDDEN, HEADS, KV_HEADS] = [24, 896, 4864, 14, 2];
const KV_WIDTH = (WIDTH / HEADS) * KV_HEADS;
const LAYER_SHAPES = {
  "attn_norm.weight": [WIDTH],
  "attn_q.weight": [WIDTH, WIDTH],
  "attn_q.bias": [WIDTH],
  "attn_k.weight": [KV_WIDTH, WIDTH],
  "attn_k.bias": [KV_WIDTH],
  "attn_v.weight": [KV_WIDTH, WIDTH],
  "attn_v.bias": [KV_WIDTH],
  "attn_output.weight": [WIDTH, WIDTH],
  "ffn_norm.weight": [WIDTH],
  "ffn_gate.weight": [HIDDEN, WIDTH],
  "ffn_up.weight": [HIDDEN, WIDTH],
  "ffn_down.weight": [WIDTH, HIDDEN],
};

/** Each block holds 32 weights, after an f16 scale that keeps them near 0.02. */
const Q4_0 = { typeId: 2, blockBytes: 18, scale: 0x1c00 };
const Q8_0 = { typeId: 8, blockBytes: 34, scale: 0x0c00 };

function tensor(name: string, shape: number[], { typeId, blockBytes, scale } = Q4_0) {
  if (shape.length === 1) {
    const data = new Uint8Array(new Float32Array(shape[0]).fill(name.endsWith("bias") ? 0 : 1).buffer);
    return { name, shape, typeId: 0, byteLength: data.length, data };
  }
  const data = randomBytes((shape[0] * shape[1] * blockBytes) / 32);
  for (let block = 0; block < data.length; block += blockBytes) data.writeUInt16LE(scale, block);
  return { name, shape, typeId, byteLength: data.length, data };
}

/** A Q4_0 file with a Q8_0 embedding, as llama-quantize makes them. */
export async function randomModel(): Promise<string> {
  const folder = await cached(RANDOM_MODEL, async (folder) => {
    const tokenizer = tokenizerMetadata(tokenizerFiles(packagedTokenizer("qwen2_5")));
    const counts = {
      block_count: LAYERS,
      context_length: 32_768,
      embedding_length: WIDTH,
      feed_forward_length: HIDDEN,
      "attention.head_count": HEADS,
      "attention.head_count_kv": KV_HEADS,
    };
    const metadata: MetadataEntry[] = [
      { key: "general.architecture", type: "string", value: "qwen2" },
      { key: "qwen2.attention.layer_norm_rms_epsilon", type: "float32", value: 1e-6 },
      ...Object.entries(counts).map(
        ([key, value]): MetadataEntry => ({ key: `qwen2.${key}`, type: "uint32", value }),
      ),
      ...tokenizer,
    ];
    const vocabSize = (entryValue(tokenizer, "tokenizer.ggml.tokens") as string[]).length;
    const tensors = [
      tensor("token_embd.weight", [vocabSize, WIDTH], Q8_0),
      tensor("output_norm.weight", [WIDTH]),
    ];
    for (let layer = 0; layer < LAYERS; layer++) {
      for (const [name, shape] of Object.entries(LAYER_SHAPES))
        tensors.push(tensor(`blk.${layer}.${name}`, shape));
    }
    await mkdir(folder);
    await writeFile(join(folder, "model.gguf"), [
      writeHeader(metadata, tensors),
      ...tensors.map(({ data }) => Buffer.concat([data], Math.ceil(data.length / ALIGNMENT) * ALIGNMENT)),
    ]);
  });
  return join(folder, "model.gguf");
}
