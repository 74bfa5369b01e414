import { describe, expect, test } from "vitest";
import { type TokenizerFiles, tokenizerMetadata } from "../../web/lib/checkpoint/tokenizer.ts";
import { tinyModel } from "../support/tiny-models.ts";
import { entryValue, tokenizerFiles } from "../support/tokenizers.ts";

type Fields = Record<string, unknown>;

/** A tiny model's files, with some fields of tokenizer.json and of its model replaced. */
function edited(name: string, fields: Fields, modelFields: Fields = {}): TokenizerFiles {
  const files = tokenizerFiles(tinyModel(name));
  const model = { ...(files.tokenizer.model as Fields), ...modelFields };
  return { ...files, tokenizer: { ...files.tokenizer, model, ...fields } };
}

function read(files: TokenizerFiles, key: string, rows?: number): unknown {
  return entryValue(tokenizerMetadata(files, rows), `tokenizer.${key}`);
}

test.for([
  ["llama", "gpt2", "smollm", false],
  ["llama3", "gpt2", "llama-bpe", true],
  ["gpt2", "gpt2", "gpt-2", false],
  ["qwen3", "gpt2", "qwen2", false],
  ["gemma3", "llama", "default", true],
  ["granite", "gpt2", "smaug-bpe", false],
] as const)("%s gets llama.cpp's names", ([name, ...expected]) => {
  const keys = ["ggml.model", "ggml.pre", "ggml.add_bos_token"];
  expect(keys.map((key) => read(edited(name, {}), key))).toEqual(expected);
});

test("there is one token for each row of the embedding", () => {
  const files = edited("qwen3", {});
  expect((read(files, "ggml.tokens", 405) as string[]).slice(-3)).toEqual([
    "<think>",
    "</think>",
    "[PAD404]",
  ]);
  expect((read(files, "ggml.token_type", 405) as number[]).slice(-4)).toEqual([3, 4, 4, 5]);
  expect(read(files, "ggml.tokens", 403)).toHaveLength(403);
  expect(() => tokenizerMetadata(files, 300)).toThrow("399 tokens, but the model has only 300");
});

test("end tokens come from every file", () => {
  const files = { ...edited("llama3", {}), generationConfig: { eos_token_id: [402, 399, 9999] } };
  expect(read(files, "nextword.end_token_ids")).toEqual([399, 402]);
});

test("chat_template.jinja wins, and a list of templates gives its default", () => {
  const templates = ["tool_use", "default"].map((name) => ({ name, template: `for ${name}` }));
  const files = { ...edited("llama", {}), tokenizerConfig: { chat_template: templates } };
  expect(read(files, "chat_template")).toBe("for default");
  expect(read({ ...files, chatTemplate: "own file" }, "chat_template")).toBe("own file");
});

test("a Metaspace pre-tokenizer keeps its scheme", () => {
  const metaspace = { type: "Metaspace", replacement: "▁", prepend_scheme: "first", split: false };
  const files = edited("gemma3", { normalizer: null, pre_tokenizer: metaspace });
  expect([read(files, "ggml.add_space_prefix"), read(files, "nextword.metaspace")]).toEqual([true, "first"]);
});

test("a normalized added token is refused where a space goes before the text", () => {
  const metaspace = { type: "Metaspace", replacement: "▁", prepend_scheme: "first", split: false };
  const added = [{ id: 461, content: "[TERM]", normalized: true }];
  const files = edited("gemma3", { normalizer: null, pre_tokenizer: metaspace, added_tokens: added });
  expect(() => tokenizerMetadata(files)).toThrow('"[TERM]" with normalized');
});

describe("a refusal names its cause", () => {
  const byteLevel = { type: "ByteLevel", add_prefix_space: false };
  const split = { type: "Split", pattern: { Regex: "[a-z]+" } };
  test.for<[string, string, Fields, Fields?]>([
    ["a Unigram model", "unsupported", {}, { type: "Unigram" }],
    ["end_of_word_suffix", "unsupported", {}, { end_of_word_suffix: "</w>" }],
    ["Lowercase", "unsupported", { normalizer: { type: "Lowercase" } }],
    ['"add_prefix_space":true', "unsupported", { pre_tokenizer: { ...byteLevel, add_prefix_space: true } }],
    ["[a-z]+", "unsupported", { pre_tokenizer: { type: "Sequence", pretokenizers: [split, byteLevel] } }],
    ["byte fallback", "unsupported", { pre_tokenizer: { type: "Whitespace" } }],
    ["post-processor", "unsupported", { post_processor: { type: "RobertaProcessing" } }],
    ['"<mask>" with lstrip', "unsupported", { added_tokens: [{ id: 371, content: "<mask>", lstrip: true }] }],
    ["no model", "bad-model", { model: null }],
    ["no vocabulary", "bad-model", {}, { vocab: [] }],
    ["whole number", "bad-model", {}, { vocab: { a: 2 ** 31 } }],
    ["two tokens with id 0", "bad-model", {}, { vocab: { a: 0, b: 0 } }],
    ["a merge, number 1", "bad-model", {}, { merges: ["a b", ["a"]] }],
    ["malformed pretokenizers", "bad-model", { pre_tokenizer: { type: "Sequence" } }],
  ])("%s", ([cause, code, fields, modelFields]) => {
    expect(() => tokenizerMetadata(edited("gpt2", fields, modelFields))).toThrow(
      expect.objectContaining({ code, message: expect.stringContaining(cause) }),
    );
  });
});
