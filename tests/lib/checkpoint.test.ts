// Checkpoints as people really have them: saved in other ways, unsupported, or broken.
import fc from "fast-check";
import { load, loadTokenizer } from "nextword";
import { describe, expect, test } from "vitest";
import { type Conversion, convertCheckpoint } from "../../web/lib/checkpoint/convert.ts";
import type { Folder } from "../../web/lib/sources/folder.ts";
import { Checkpoint, type Tensor, WEIGHTS } from "../support/checkpoint.ts";
import { largestGap, logitsOf, relativeError, TOLERANCE } from "../support/logits.ts";
import { collect, idsOf } from "../support/streams.ts";
import { expectedOf } from "../support/tiny-models.ts";

type Change = (checkpoint: Checkpoint) => Checkpoint;

const EMBEDDING = "model.embed_tokens.weight";
const NORM = "model.norm.weight";
const INDEX = `${WEIGHTS}.index.json`;
const PAGE = "<!DOCTYPE html>\n<html><title>My app</title></html>";
const LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 269060552\n";

function zeros(dtype: string, valueBytes: number, shape: number[]): Tensor {
  return { dtype, shape, data: Buffer.alloc(shape.reduce((a, b) => a * b, valueBytes)) };
}

function rename(checkpoint: Checkpoint, from: string, to: string): Checkpoint {
  return checkpoint.editTensors((tensors) => {
    for (const [name, tensor] of Object.entries(tensors)) {
      delete tensors[name];
      tensors[name.replace(from, to)] = tensor;
    }
  });
}

function withTensors(added: Record<string, Tensor>): Change {
  return (checkpoint) => checkpoint.editTensors((tensors) => Object.assign(tensors, added));
}

function withHeadCopy(checkpoint: Checkpoint): Checkpoint {
  return withTensors({ "lm_head.weight": checkpoint.tensors()[EMBEDDING] })(checkpoint);
}

function savedOnWindows(checkpoint: Checkpoint): Checkpoint {
  for (const [name, bytes] of checkpoint.files) {
    if (name.endsWith(".json")) checkpoint.set(name, `\ufeff${bytes.toString().replaceAll("\n", "\r\n")}`);
  }
  return checkpoint;
}

/** Qwen2 is a Llama whose output projection has a bias of zero. */
function qwenAsLlama(checkpoint: Checkpoint): Checkpoint {
  return withTensors({
    "model.layers.0.self_attn.o_proj.bias": zeros("F32", 4, [96]),
    "model.layers.1.self_attn.o_proj.bias": zeros("F32", 4, [96]),
  })(checkpoint.configure({ model_type: "llama", attention_bias: true }));
}

/** Granite 3 keeps the two halves of `input_linear` apart, under Llama's names. */
function asGranite3(checkpoint: Checkpoint): Checkpoint {
  rename(checkpoint, "shared_mlp.output_linear", "mlp.down_proj").editTensors((tensors) => {
    for (const [name, { dtype, shape, data }] of Object.entries(tensors)) {
      if (!name.includes("input_linear")) continue;
      delete tensors[name];
      ["gate", "up"].forEach((part, half) => {
        tensors[name.replace("shared_mlp.input_linear", `mlp.${part}_proj`)] = {
          dtype,
          shape: [shape[0] / 2, shape[1]],
          data: data.subarray((half * data.length) / 2, ((half + 1) * data.length) / 2),
        };
      });
    }
  });
  return checkpoint.configure({ model_type: "granite", intermediate_size: 160, layer_types: null });
}

const NEOX_BUFFERS = {
  "gpt_neox.layers.0.attention.bias": zeros("U8", 1, [1, 1, 255, 255]),
  "gpt_neox.layers.0.attention.masked_bias": zeros("F16", 2, []),
  "gpt_neox.layers.0.attention.rotary_emb.inv_freq": zeros("F16", 2, [6]),
};

const MASKS = {
  "transformer.h.0.attn.bias": zeros("BOOL", 1, [1, 1, 127, 127]),
  "transformer.h.0.attn.masked_bias": zeros("F32", 4, []),
};

test.each<[string, string, Change]>([
  ["llama", "in shards", (c) => c.shard(3)],
  ["llama", "with a byte-order mark and CRLF", (c) => savedOnWindows(c.shard(2))],
  ["llama", "with its tied head stored too", withHeadCopy],
  ["llama", "with its embedding stored as the head", (c) => rename(c, EMBEDDING, "lm_head.weight")],
  [
    "llama",
    "with a page for each missing file",
    (c) => c.shard(2).set(WEIGHTS, PAGE).set("chat_template.jinja", PAGE),
  ],
  ["gpt2", "without a prefix", (c) => rename(c, "transformer.", "")],
  ["gpt2", "with attention masks", withTensors(MASKS)],
  ["qwen2", "as a llama with biases", qwenAsLlama],
  ["gptneox", "with masks and frequencies", withTensors(NEOX_BUFFERS)],
  ["granite", "as Granite 3", asGranite3],
])("%s %s is the same model", async (name, _, change) => {
  const { prompt, lastLogits } = expectedOf(name);
  const logits = await logitsOf(change(new Checkpoint(name)).picked(), prompt);
  expect(largestGap(logits, lastLogits)).toBeLessThan(TOLERANCE);
});

test("a matrix whose rows fill no whole blocks is kept as F16", async () => {
  // Four more hidden units, all zero, change no result.
  const checkpoint = new Checkpoint("llama").configure({ intermediate_size: 164 }).editTensors((tensors) => {
    for (const [name, { shape, data }] of Object.entries(tensors)) {
      if (!name.includes("mlp")) continue;
      const wider = zeros(
        "F32",
        4,
        shape.map((extent) => (extent === 160 ? 164 : extent)),
      );
      const rowBytes = 4 * shape[1];
      for (let row = 0; row < shape[0]; row++) {
        data.copy(wider.data, row * 4 * wider.shape[1], row * rowBytes, (row + 1) * rowBytes);
      }
      tensors[name] = wider;
    }
  });
  const { prompt, lastLogits } = expectedOf("llama");
  const logits = await logitsOf(checkpoint.picked(), prompt, { quantize: "q8_0" });
  expect(relativeError(logits, lastLogits)).toBeLessThan(0.05);
});

test("a lone tokenizer.json is a tokenizer", async () => {
  const { prompt, promptIds } = expectedOf("qwen3");
  const tokenizer = await loadTokenizer(
    new Checkpoint("qwen3").picked().filter((f) => f.name === "tokenizer.json"),
  );
  const tokens = await tokenizer.tokenize(prompt);
  tokenizer.dispose();
  expect(idsOf(tokens)).toEqual(promptIds);
});

function convert(folder: Folder, onProgress?: (loaded: number) => void): Promise<Conversion> {
  return convertCheckpoint(folder, { type: "stored", onProgress });
}

async function wholeFile({ chunks, size }: Conversion): Promise<Buffer> {
  const file = Buffer.concat(await collect(chunks));
  expect(file.length).toBe(size);
  return file;
}

describe("a config is refused before any weights are read", () => {
  const ALTERNATING = ["full_attention", "sliding_attention", "full_attention"];

  test.each<[string, object, string, RegExp]>([
    ["llama", { model_type: "mamba" }, "unsupported", /"mamba".*llama, gpt2, qwen2, qwen3, gemma3_text/],
    ["llama", { model_type: "constructor" }, "unsupported", /model_type/],
    ["llama", { quantization_config: { bits: 4 } }, "unsupported", /quantization_config.*GGUF/],
    ["llama", { hidden_act: "relu" }, "unsupported", /hidden_act = "relu"/],
    ["llama", { rope_scaling: { rope_type: "yarn" } }, "unsupported", /rope_scaling.rope_type = "yarn"/],
    ["llama", { rope_scaling: { type: "dynamic" } }, "unsupported", /"dynamic"/],
    ["llama", { rope_parameters: { partial_rotary_factor: 0.5 } }, "unsupported", /partial_rotary_factor/],
    ["qwen2", { use_sliding_window: true }, "unsupported", /use_sliding_window/],
    ["qwen3", { layer_types: ALTERNATING }, "unsupported", /layer_types/],
    ["gemma3", { layer_types: ALTERNATING }, "unsupported", /regular intervals/],
    ["gemma3", { final_logit_softcapping: 30 }, "unsupported", /final_logit_softcapping/],
    ["gemma3", { use_bidirectional_attention: true }, "unsupported", /use_bidirectional_attention/],
    ["gpt2", { activation_function: "gelu" }, "unsupported", /activation_function/],
    ["gpt2", { scale_attn_by_inverse_layer_idx: true }, "unsupported", /scale_attn_by_inverse_layer_idx/],
    ["gptneox", { hidden_act: "gelu_fast" }, "unsupported", /hidden_act = "gelu_fast"/],
    ["gptneox", { attention_bias: false }, "unsupported", /attention_bias/],
    ["gptneox", { rotary_pct: 0.3 }, "bad-model", /rotary_pct = 0.3.*even number/],
    ["gptneox", { rotary_pct: 2 }, "bad-model", /rotary_pct = 2/],
    ["granite", { layer_types: ["mamba", "attention"] }, "unsupported", /layer_types.*Mamba/],
    ["granite", { layer_types: null }, "unsupported", /no layer_types.*Mamba/],
    ["granite", { num_local_experts: 64 }, "unsupported", /num_local_experts = 64.*mixtures of experts/],
    ["granite", { num_local_experts: null }, "unsupported", /mixtures of experts/],
    ["granite", { position_embedding_type: "nope" }, "unsupported", /position_embedding_type = "nope"/],
    ["granite", { model_type: "granitemoe" }, "unsupported", /"granitemoe"/],
    ["granite", { logits_scaling: 0 }, "bad-model", /logits_scaling.*positive/],
    ["lfm2", { conv_bias: true }, "unsupported", /conv_bias/],
    ["lfm2", { layer_types: ALTERNATING }, "unsupported", /layer_types.*full_attention or conv/],
    ["lfm2", { model_type: "lfm2_moe" }, "unsupported", /"lfm2_moe"/],
    ["qwen35", { linear_value_head_dim: 32 }, "unsupported", /linear_value_head_dim = 32/],
    ["qwen35", { linear_num_value_heads: 3 }, "bad-model", /multiple of linear_num_key_heads/],
    ["qwen35", { attn_output_gate: false }, "unsupported", /attn_output_gate/],
    ["qwen35", { model_type: "qwen3_5" }, "bad-model", /no text_config.num_hidden_layers/],
    ["qwen35", { model_type: "qwen3_5_moe" }, "unsupported", /"qwen3_5_moe"/],
    ["llama", { model_type: null }, "bad-model", /no model_type/],
    ["llama", { hidden_size: "64" }, "bad-model", /hidden_size = "64".*whole number/],
    ["llama", { num_hidden_layers: 1e9 }, "bad-model", /num_hidden_layers.*whole number/],
    ["llama", { rms_norm_eps: -1 }, "bad-model", /rms_norm_eps.*positive/],
    ["llama", { rope_scaling: { rope_type: "linear" } }, "bad-model", /no rope_scaling.factor/],
  ])("%s with %j", async (name, changes, code, message) => {
    const read: string[] = [];
    const folder = new Checkpoint(name).configure(changes).folder(1 << 16, (file) => read.push(file));
    await expect(convert(folder)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
    expect(read).toEqual(["config.json"]);
  });
});

test.each<[string, Change, RegExp]>([
  ["no config", (c) => c.set("config.json"), /config\.json/],
  ["no weights", (c) => c.set(WEIGHTS), /no model\.safetensors/],
  ["no tokenizer", (c) => c.set("tokenizer.json"), /no tokenizer\.json/],
  ["broken JSON", (c) => c.set("config.json", '{"a":'), /config\.json is not valid JSON/],
  ["UTF-16", (c) => c.set("config.json", Buffer.from("\ufeff{}", "utf16le")), /config\.json is not UTF-8/],
  ["a page as config", (c) => c.set("config.json", PAGE), /config\.json is an HTML page/],
  ["a page as weights", (c) => c.set(WEIGHTS, PAGE), /safetensors is an HTML page/],
  ["a pointer as weights", (c) => c.set(WEIGHTS, LFS_POINTER), /safetensors is a Git LFS pointer/],
  ["a pointer as tokenizer", (c) => c.set("tokenizer.json", LFS_POINTER), /json is a Git LFS pointer/],
  ["empty weights", (c) => c.set(WEIGHTS, ""), /safetensors is empty/],
  ["a cut-off header", (c) => c.set(WEIGHTS, c.get(WEIGHTS).subarray(0, 99)), /is cut off/],
  ["cut-off weights", (c) => c.set(WEIGHTS, c.get(WEIGHTS).subarray(0, -1)), /is cut off/],
  ["a huge header", (c) => c.set(WEIGHTS, Buffer.alloc(99, 0xff)), /not a safetensors file/],
  ["a missing part", (c) => c.shard(3).set("model-00002-of-00003.safetensors"), /no model-00002-of-00003/],
  ["a part elsewhere", (c) => c.shard(2).set(INDEX, '{"weight_map":{"a":"../b"}}'), /its own folder/],
  ["an overlap", (c) => c.editHeader((h) => h[NORM].data_offsets[0]--), /norm\.weight does not start/],
  ["a negative shape", (c) => c.editHeader((h) => h[NORM].shape.push(-1)), /norm\.weight has no valid/],
  ["a wrong dtype", (c) => c.editHeader((h) => Object.assign(h[NORM], { dtype: "F16" })), /256 bytes.*128/],
  ["another width", (c) => c.configure({ intermediate_size: 128 }), /\[64,160\], not \[64,128\]/],
  ["too few layers", (c) => c.configure({ num_hidden_layers: 3 }), /layers\.2\..* is missing/],
  ["a million layers", (c) => c.configure({ num_hidden_layers: 1e6 }), /is 1000000, but .* to 256/],
  ["other key heads", (c) => c.configure({ num_key_value_heads: 1 }), /[kv]_proj.weight has the shape/],
  ["uneven key heads", (c) => c.configure({ num_key_value_heads: 3 }), /4 query heads cannot share 3/],
  ["too many layers", (c) => c.configure({ num_hidden_layers: 1 }), /layers\.1\..* no part of/],
  ["no head", (c) => c.configure({ tie_word_embeddings: false }), /lm_head\.weight is missing/],
  [
    "a NaN",
    (c) => c.editTensors((t) => t[EMBEDDING].data.writeFloatLE(Number.NaN, 400)),
    /embed_tokens.*NaN/,
  ],
])("a checkpoint with %s is a bad model", async (_, change, message) => {
  await expect(load(change(new Checkpoint("llama")).picked(), { threads: 1 })).rejects.toMatchObject({
    code: "bad-model",
    message: expect.stringMatching(message),
  });
});

describe("the stream", () => {
  test("does not depend on how the source is cut up", async () => {
    const [small, large] = [new Checkpoint("llama").folder(61), new Checkpoint("llama").folder(1 << 20)];
    expect((await wholeFile(await convert(small))).equals(await wholeFile(await convert(large)))).toBe(true);
  });

  test("gives its header before it reads weights, then reads them once", async () => {
    const checkpoint = new Checkpoint("llama");
    const progress: number[] = [];
    let read = 0;
    const folder = checkpoint.folder(4096, (name, length) => {
      if (name === WEIGHTS) read += length;
    });
    const conversion = await convert(folder, (loaded) => progress.push(loaded));
    const header = await conversion.chunks[Symbol.asyncIterator]().next();
    expect(read).toBe(4096);

    await wholeFile({ ...conversion, size: conversion.size - header.value.length });
    expect(conversion.downloadBytes).toBe(checkpoint.get(WEIGHTS).length);
    expect(read).toBeLessThan(conversion.downloadBytes + 4096);
    expect(progress.at(-1)).toBe(conversion.downloadBytes);
  });

  test("reorders each head of a matrix that spans several pieces", async () => {
    const [heads, headSize] = [100, 48];
    const rows = Array.from({ length: heads * headSize }, (_, row) => Buffer.alloc(4 * 64, `row ${row};`));
    const checkpoint = new Checkpoint("llama")
      .configure({ num_attention_heads: heads, num_key_value_heads: 1, head_dim: headSize })
      .editTensors((tensors) => {
        for (const name of Object.keys(tensors)) {
          if (/[kv]_proj/.test(name)) tensors[name] = zeros("F32", 4, [headSize, 64]);
          if (/o_proj/.test(name)) tensors[name] = zeros("F32", 4, [64, rows.length]);
          if (/q_proj/.test(name))
            tensors[name] = { dtype: "F32", shape: [rows.length, 64], data: Buffer.concat(rows) };
        }
      });
    const half = headSize / 2;
    const paired = rows.flatMap((row, i) => (i % headSize < half ? [row, rows[i + half]] : []));
    expect((await wholeFile(await convert(checkpoint.folder()))).includes(Buffer.concat(paired))).toBe(true);
  });

  test("offers a corrected file if a tied head proves to differ, be it in one number", async () => {
    const checkpoint = withHeadCopy(new Checkpoint("llama")).editTensors((tensors) =>
      tensors["lm_head.weight"].data.writeFloatLE(1, 400),
    );
    const error = await wholeFile(await convert(checkpoint.folder())).catch((thrown) => thrown);
    const corrected = await wholeFile(error.corrected);
    const untied = await convert(checkpoint.configure({ tie_word_embeddings: false }).folder());
    expect(corrected.equals(await wholeFile(untied))).toBe(true);
  });

  test("fails if weights of unknown length end early", async () => {
    const checkpoint = new Checkpoint("llama");
    const conversion = await convert(
      checkpoint.set(WEIGHTS, checkpoint.get(WEIGHTS).subarray(0, -1)).folder(),
    );
    await expect(wholeFile(conversion)).rejects.toThrow(/model\.safetensors is cut off/);
  });
});

describe("a mutated safetensors header gives an error or a whole file", () => {
  const original = new Checkpoint("llama");
  const headerEnd = 8 + original.get(WEIGHTS).readUInt32LE(0);
  const parameters = { seed: 1, numRuns: 400 };

  async function expectNoCrash(checkpoint: Checkpoint): Promise<void> {
    try {
      await wholeFile(await convert(checkpoint.folder()));
    } catch (error) {
      expect(error).toMatchObject({
        name: "NextwordError",
        code: expect.stringMatching(/bad-model|unsupported/),
      });
    }
  }

  test("with changed bytes", () => {
    const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('0123456789-e.,"[]{}')));
    const edits = fc.array(fc.tuple(fc.nat(headerEnd - 1), byte), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(edits, (changes) => {
      const checkpoint = new Checkpoint("llama");
      for (const [at, value] of changes) checkpoint.get(WEIGHTS)[at] = value;
      return expectNoCrash(checkpoint);
    });
    return fc.assert(property, parameters);
  });

  test("with changed values", () => {
    const name = fc.constantFrom("lm_head.weight", "x.attn.bias", ...Object.keys(original.tensors()));
    const field = fc.constantFrom("dtype", "shape", "data_offsets");
    const numbers = fc.array(fc.oneof(fc.nat(400), fc.maxSafeNat()), { maxLength: 3 });
    const value = fc.oneof(fc.jsonValue(), numbers, fc.constantFrom("F16", "I8", "__proto__"));
    const property = fc.asyncProperty(name, field, value, (tensor, key, content) =>
      expectNoCrash(
        new Checkpoint("llama").editHeader((header) => {
          header[tensor] = { ...header[tensor], [key]: content };
        }),
      ),
    );
    return fc.assert(property, parameters);
  });
});
