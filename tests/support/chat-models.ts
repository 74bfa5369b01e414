// Models of no weight that carry a chat template.
import {
  type Generating,
  type LoadOptions,
  load,
  type Message,
  type Model,
  type ModelSource,
} from "nextword";
import { expect, onTestFinished } from "vitest";
import { tokenizerMetadata } from "../../web/lib/checkpoint/tokenizer.ts";
import { tinyModel } from "./tiny-models.ts";
import { blankModel, packagedTokenizer, tokenizerFiles } from "./tokenizers.ts";

export const user = (content: string): Message => ({ role: "user", content });

export function failure(code: string, cause: string): object {
  return { name: "NextwordError", code, message: expect.stringContaining(cause) };
}

export function fileWithTemplate(chatTemplate: string): Blob {
  return blankModel(tokenizerMetadata({ ...tokenizerFiles(tinyModel("llama")), chatTemplate }));
}

/** It is disposed of when the test ends. */
export async function loadForTest(source: ModelSource, options?: LoadOptions): Promise<Model> {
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

/** Qwen2.5's tokenizer and template. Every token is as likely as any other, so only a constraint can shape its text. */
export function fileWithTools(): Blob {
  return blankModel(tokenizerMetadata(tokenizerFiles(packagedTokenizer("qwen2_5"))));
}

/** Qwen3's tokenizer and template, with which the model opens a thought. As Qwen3.5's does, the template can open it. */
export function fileThatThinks(opener: "model" | "template", template?: string): Blob {
  const files = tokenizerFiles(packagedTokenizer("qwen3"));
  const opening =
    "{% if add_generation_prompt and enable_thinking is not false %}{{ '<think>\\n' }}{% endif %}";
  const chatTemplate = template ?? files.tokenizerConfig?.chat_template + (opener === "model" ? "" : opening);
  return blankModel(tokenizerMetadata({ ...files, chatTemplate }));
}

/** Options under which a blank model says each of these tokens once, in this order, wherever it may. */
export async function saying(model: Model, ...texts: string[]): Promise<Generating> {
  const tokens = (await Promise.all(texts.map((text) => model.tokenize(text, { special: true })))).flat();
  const logitBias = Object.fromEntries(tokens.map(({ id }, index) => [id, 50 - index]));
  return { logitBias, presencePenalty: 100, temperature: 0 };
}

/** The same model, which also notes the text of each prompt that it generates from. */
export function watched(model: Model): { model: Model; prompts(): Promise<string[]> } {
  const texts: Promise<string>[] = [];
  const note = (...[prompt, options]: Parameters<Model["generate"]>): void => {
    const { tools, toolChoice } = options ?? {};
    texts.push(promptText(model, prompt, { tools, toolChoice }).catch(String));
  };
  const watcher: Model = Object.assign(Object.create(model), {
    generate: (...args: Parameters<Model["generate"]>) => note(...args) ?? model.generate(...args),
    stream: (...args: Parameters<Model["stream"]>) => note(...args) ?? model.stream(...args),
  });
  return { model: watcher, prompts: () => Promise.all(texts) };
}
