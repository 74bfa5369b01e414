// Turns a checkpoint's tokenizer into GGUF metadata, in llama.cpp's conventions. Keys under
// "tokenizer.nextword" hold what llama.cpp has no key for, and it ignores them.

import { isRecord } from "../../shared/json.ts";
import type { MetadataEntry } from "./gguf-writer.ts";
import type { JsonObject } from "./text-files.ts";
import {
  badTokenizer,
  flatten,
  type Pipeline,
  readPipeline,
  unsupportedTokenizer,
} from "./tokenizer-pipeline.ts";
import { readVocabulary, scoresFromMerges, type Vocabulary } from "./tokenizer-vocabulary.ts";

/** The parsed files of a checkpoint. */
export interface TokenizerFiles {
  readonly tokenizer: JsonObject;
  readonly tokenizerConfig?: JsonObject | undefined;
  readonly config?: JsonObject | undefined;
  readonly generationConfig?: JsonObject | undefined;
  /** The text of chat_template.jinja. */
  readonly chatTemplate?: string | undefined;
}

/** `vocabRows` is the number of rows in the model's embedding, if there is a model. */
export function tokenizerMetadata(files: TokenizerFiles, vocabRows?: number): MetadataEntry[] {
  const { model, added_tokens: addedTokens } = files.tokenizer;
  if (!isRecord(model)) throw badTokenizer("no model");
  const pipeline = readPipeline(files.tokenizer, model);
  const vocabulary = readVocabulary(model, addedTokens, pipeline, vocabRows);
  const template = files.chatTemplate ?? defaultTemplate(files.tokenizerConfig?.chat_template);

  const entries: MetadataEntry[] = [
    { key: "tokenizer.ggml.model", type: "string", value: pipeline.model },
    { key: "tokenizer.ggml.tokens", type: "string", value: vocabulary.tokens },
    { key: "tokenizer.ggml.token_type", type: "int32", value: vocabulary.types },
    { key: "tokenizer.ggml.merges", type: "string", value: vocabulary.merges },
    ...pipelineEntries(pipeline, model.ignore_merges === true, vocabulary),
    ...roleEntries(files, model, vocabulary.tokens),
  ];
  if (vocabulary.normalizedIds.length > 0) {
    entries.push({
      key: "tokenizer.nextword.normalized_token_ids",
      type: "int32",
      value: vocabulary.normalizedIds,
    });
  }
  if (template) entries.push({ key: "tokenizer.chat_template", type: "string", value: template });
  return entries;
}

function pipelineEntries(pipeline: Pipeline, ignoreMerges: boolean, vocabulary: Vocabulary): MetadataEntry[] {
  if (pipeline.model === "gpt2") {
    // To llama.cpp, "llama-bpe" implies ignore_merges, and "smaug-bpe" is the same without it.
    const pre = pipeline.pre === "llama-bpe" && !ignoreMerges ? "smaug-bpe" : pipeline.pre;
    return [
      { key: "tokenizer.ggml.pre", type: "string", value: pre },
      { key: "tokenizer.nextword.nfc", type: "bool", value: pipeline.nfc },
      { key: "tokenizer.nextword.ignore_merges", type: "bool", value: ignoreMerges },
    ];
  }
  if (ignoreMerges) throw unsupportedTokenizer("ignore_merges together with byte fallback");
  return [
    { key: "tokenizer.ggml.pre", type: "string", value: "default" },
    { key: "tokenizer.ggml.scores", type: "float32", value: scoresFromMerges(vocabulary) },
    { key: "tokenizer.ggml.add_space_prefix", type: "bool", value: pipeline.spacePrefix },
    { key: "tokenizer.nextword.metaspace", type: "string", value: pipeline.metaspace ?? "" },
  ];
}

/** The ids of the tokens that start and end a text. What is not in the vocabulary is passed over. */
function roleEntries(files: TokenizerFiles, model: JsonObject, tokens: readonly string[]): MetadataEntry[] {
  const { tokenizerConfig, config, generationConfig } = files;
  const isId = (id: unknown): id is number => typeof id === "number" && tokens[id] !== undefined;
  const spelled = (token: unknown): number => {
    const spelling = isRecord(token) ? token.content : token;
    return typeof spelling === "string" ? tokens.lastIndexOf(spelling) : -1;
  };
  const idsOf = (role: string): number[] => {
    const key = `${role}_token_id`;
    return [spelled(tokenizerConfig?.[`${role}_token`]), generationConfig?.[key], config?.[key]]
      .flat()
      .filter(isId);
  };

  const prefix = promptPrefix(files.tokenizer.post_processor);
  const addsBos = prefix ? prefix.length > 0 : tokenizerConfig?.add_bos_token === true;
  const ends = [...new Set(idsOf("eos"))];
  const roles = {
    bos: [...(prefix ?? []), ...idsOf("bos")].find(isId),
    eos: ends[0],
    unknown: [spelled(model.unk_token), ...idsOf("unk")].find(isId),
    padding: idsOf("pad")[0],
  };
  return [
    ...Object.entries(roles).flatMap(([role, id]): MetadataEntry[] =>
      id === undefined ? [] : [{ key: `tokenizer.ggml.${role}_token_id`, type: "uint32", value: id }],
    ),
    { key: "tokenizer.ggml.add_bos_token", type: "bool", value: addsBos && roles.bos !== undefined },
    { key: "tokenizer.nextword.end_token_ids", type: "int32", value: ends },
  ];
}

/** The ids that the post-processor puts before a text, or undefined if it has no say. */
function promptPrefix(postProcessor: unknown): unknown[] | undefined {
  const steps = flatten(postProcessor, "processors").filter((step) => step.type !== "ByteLevel");
  const [step] = steps;
  if (!step) return undefined;
  if (steps.length > 1 || step.type !== "TemplateProcessing" || !Array.isArray(step.single)) {
    throw unsupportedTokenizer("a post-processor other than ByteLevel and TemplateProcessing");
  }
  const textAt = step.single.findIndex((part) => field(part, "Sequence"));
  const ids = step.single.slice(0, textAt).flatMap((part) => {
    const name = field(field(part, "SpecialToken"), "id");
    return field(field(step.special_tokens, name), "ids");
  });
  if (ids.length > 1) throw unsupportedTokenizer("a post-processor that starts a text with several tokens");
  return ids;
}

/** tokenizer_config.json holds one template, or a list of named ones. */
function defaultTemplate(templates: unknown): string | undefined {
  const named = Array.isArray(templates) && templates.find((entry) => field(entry, "name") === "default");
  const template = named ? field(named, "template") : templates;
  return typeof template === "string" ? template : undefined;
}

function field(object: unknown, name: unknown): unknown {
  return isRecord(object) && typeof name === "string" ? object[name] : undefined;
}
