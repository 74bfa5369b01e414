import { generateText, streamText } from "ai";
import { load, type Model } from "nextword";
import { nextword } from "nextword/ai-sdk";
import { createFetch } from "nextword/openai";
import { createLanguageModel } from "nextword/prompt-api";
import OpenAI from "openai";
import { afterAll, expect, test } from "vitest";
import { fileThatThinks, promptText, saying } from "../../support/chat-models.ts";
import { collect } from "../../support/streams.ts";

const real = await load(fileThatThinks("model"), { threads: 1 });
afterAll(() => real.dispose());
const steering = await saying(real, "<think>", "Well", " so", "</think>", "\n\n", "Yes", "<|im_end|>");

let prompt: Promise<string>;
/** Always writes the same reply, and notes the prompt. */
const model: Model = Object.assign(Object.create(real), {
  generate(...[chat, options]: Parameters<Model["generate"]>) {
    prompt = promptText(real, chat, { templateVariables: options?.templateVariables });
    return real.generate(chat, { ...options, ...steering });
  },
  stream: (...[chat, options]: Parameters<Model["stream"]>) => real.stream(chat, { ...options, ...steering }),
});
const thinks = async (): Promise<boolean> => !(await prompt).endsWith("</think>\n\n");

const { completions } = new OpenAI({
  fetch: createFetch(model),
  apiKey: "unused",
  baseURL: "local://nowhere/v1",
}).chat;
const request = { model: "any", messages: [{ role: "user" as const, content: "Hi" }] };

test("OpenAI's client gets the thought as reasoning_content", async () => {
  const usage = { completion_tokens: 7, completion_tokens_details: { reasoning_tokens: 5 } };
  expect(await completions.create({ ...request, logprobs: true })).toMatchObject({
    choices: [
      {
        message: { content: "Yes", reasoning_content: "Well so" },
        logprobs: { content: [{ token: "Yes" }] },
      },
    ],
    usage,
  });
  const chunks = await collect(
    await completions.create({ ...request, stream: true, stream_options: { include_usage: true } }),
  );
  expect(chunks.slice(1, -2).map(({ choices }) => choices[0].delta)).toEqual([
    { reasoning_content: "Well" },
    { reasoning_content: " so" },
    { content: "Yes" },
  ]);
  expect(chunks.at(-1)).toMatchObject({ usage });
});

test.for([
  [{ reasoning_effort: "none" }, false],
  [{ reasoning_effort: "low" }, true],
  [{ chat_template_kwargs: { enable_thinking: false } }, false],
  [{ reasoning_effort: "high", chat_template_kwargs: { enable_thinking: false } }, false],
] as const)("%j reaches the template", async ([asked, expected]) => {
  await completions.create({ ...request, ...asked });
  expect(await thinks()).toBe(expected);
});

test("an effort lets a thought come before JSON", async () => {
  const asked = {
    reasoning_effort: "low",
    response_format: { type: "json_object" },
    max_tokens: 12,
  } as const;
  const { message } = (await completions.create({ ...request, ...asked })).choices[0];
  expect(message).toMatchObject({ reasoning_content: "Well so" });
  expect(JSON.parse(message.content ?? "")).toBeTypeOf("object");
});

test("the AI SDK gets the thought as a reasoning part", async () => {
  const call = { model: nextword(model), prompt: "Hi" };
  const content = [
    { type: "reasoning", text: "Well so" },
    { type: "text", text: "Yes" },
  ];
  const usage = { outputTokenDetails: { reasoningTokens: 5, textTokens: 2 } };
  expect(await generateText(call)).toMatchObject({ content, usage });
  const streamed = streamText(call);
  const types = (await collect(streamed.fullStream)).map(({ type }) => type);
  expect(types.slice(2, -2).join(" ")).toBe(
    "reasoning-start reasoning-delta reasoning-delta reasoning-end text-start text-delta text-end",
  );
  expect([await streamed.content, await streamed.usage]).toMatchObject([content, usage]);
});

test.for([
  ["none", false],
  ["high", true],
  ["provider-default", true],
] as const)("the AI SDK's reasoning of %s reaches the template", async ([reasoning, expected]) => {
  const call = {
    prompt: [{ role: "user" as const, content: [{ type: "text" as const, text: "Hi" }] }],
    reasoning,
  };
  await nextword(model).doGenerate(call);
  expect(await thinks()).toBe(expected);
});

test("the Prompt API gives the answer alone", async () => {
  const session = await createLanguageModel(model).create();
  expect(await session.prompt("Hi")).toBe("Yes");
  expect(await collect(session.promptStreaming("Again"))).toEqual(["Yes"]);
  session.destroy();
});

test("the Prompt API shows the model its thought beside a tool's result", async () => {
  const call = '<tool_call>\n{"name": "time", "arguments": {}}\n</tool_call>';
  const replies = [`<think>Ask it</think>${call}<|im_end|>`, "Noon<|im_end|>"];
  const prompts: string[] = [];
  const scripted: Model = Object.assign(Object.create(real), {
    async *stream(...[chat, options]: Parameters<Model["stream"]>) {
      const script = await real.tokenize(replies[prompts.length], { special: true });
      prompts.push(await promptText(real, chat, { tools: options?.tools }));
      const ids = script.map(({ id }) => id);
      const processLogits = (logits: Float32Array) => logits.set([50], ids.shift());
      yield* real.stream(chat, { ...options, temperature: 0, processLogits });
    },
  });
  const tool = {
    name: "time",
    description: "",
    inputSchema: { type: "object" },
    execute: async () => "12:00",
  };
  const session = await createLanguageModel(scripted).create({ tools: [tool] });
  expect(await session.prompt("When?")).toBe("Noon");
  expect(prompts[1]).toContain(`<think>\nAsk it\n</think>\n\n${call}`);
  session.destroy();
});
