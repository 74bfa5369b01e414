// Models of no weight that carry a chat template.
import { type LoadOptions, load, type Message, type Model } from "nextword";
import { expect, onTestFinished } from "vitest";
import { tokenizerMetadata } from "../../web/lib/checkpoint/tokenizer.ts";
import { tinyModel } from "./tiny-models.ts";
import { blankModel, tokenizerFiles } from "./tokenizers.ts";

export const user = (content: string): Message => ({ role: "user", content });

export function failure(code: string, cause: string): object {
  return { name: "NextwordError", code, message: expect.stringContaining(cause) };
}

export function fileWithTemplate(chatTemplate: string): Blob {
  return blankModel(tokenizerMetadata({ ...tokenizerFiles(tinyModel("llama")), chatTemplate }));
}

/** It is disposed of when the test ends. */
export async function loadForTest(source: Blob | string, options?: LoadOptions): Promise<Model> {
  const model = await load(source, { threads: 1, ...options });
  onTestFinished(() => model.dispose());
  return model;
}

export async function promptIds(
  model: Model,
  ...args: Parameters<Model["createSession"]>
): Promise<number[]> {
  using session = await model.createSession(...args);
  return session.tokens.map(({ id }) => id);
}

export async function promptText(model: Model, ...args: Parameters<Model["createSession"]>): Promise<string> {
  return model.detokenize(await promptIds(model, ...args));
}
