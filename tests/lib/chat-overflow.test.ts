import fc from "fast-check";
import type { Message } from "nextword";
import { expect, test } from "vitest";
import { fileWithTemplate, loadForTest, promptText, user } from "../support/chat-models.ts";

const TEMPLATE = "{% for message in messages %}[{{ message.role }}:{{ message.content }}]{% endfor %}";
const SYSTEM: Message = { role: "system", content: "Be brief." };
const overflow = "drop-oldest";

const written = (messages: Message[]): string =>
  messages.map(({ role, content }) => `[${role}:${content}]`).join("");

test("only whole early turns go, and only until the prompt and the reply fit", async () => {
  const model = await loadForTest(fileWithTemplate(TEMPLATE));
  const turn = fc.record({ words: fc.nat(30), usesTool: fc.boolean() });
  const property = fc.asyncProperty(fc.array(turn, { minLength: 1, maxLength: 30 }), async (shapes) => {
    const turns = shapes.map(({ words, usesTool }, index): Message[] => [
      user(`${index}${" the".repeat(words)}`),
      ...(usesTool ? [{ role: "tool" as const, content: "7" }] : []),
      { role: "assistant", content: "ok" },
    ]);
    const chat = [SYSTEM, ...turns.flat()];
    const tails = turns.map((_, first) => written([SYSTEM, ...turns.slice(first).flat()]));
    const text = await promptText(model, chat, { overflow });
    expect(tails).toContain(text);

    // The context holds 512 tokens, and a reply gets 256 by default.
    const length = await model.countTokens(chat, { overflow });
    expect(length).toBe((await model.tokenize(text)).length);
    expect(length).toBeLessThanOrEqual(256);
    if ((await model.countTokens(chat)) <= 256) expect(text).toBe(tails[0]);
    else expect(length).toBeGreaterThan(256 / 4);
  });
  await fc.assert(property, { seed: 15, numRuns: 60 });
});

test("the last turn stays, and is an error only if it is longer than the context", async () => {
  const model = await loadForTest(fileWithTemplate(TEMPLATE), { contextLength: 64 });
  const earlier: Message[] = [SYSTEM, user("a"), { role: "assistant", content: "b" }];
  expect(await promptText(model, [...earlier, user("c")], { overflow })).toBe(written([SYSTEM, user("c")]));
  const long = user(" the".repeat(100));
  await expect(model.generate([...earlier, long], { overflow })).rejects.toMatchObject({
    code: "context-full",
    details: { needed: await model.countTokens([SYSTEM, long]), available: 64 },
  });
});

test.for([
  [64, undefined],
  [260, undefined],
  [260, 260],
  [260, 4096],
])(
  "a context of %s with maxTokens %s is shared between the chat's past and the reply",
  async ([size, maxTokens]) => {
    const contextLength = size as number;
    const model = await loadForTest(fileWithTemplate(TEMPLATE), { contextLength });
    const chat = (turns: number): Message[] => Array.from({ length: turns }, () => user("a"));
    const count = (turns: number): Promise<number> => model.countTokens(chat(turns), { overflow, maxTokens });
    expect(await count(3)).toBe(await model.countTokens(chat(3)));
    expect(await count(99)).toBeGreaterThan(await count(1));
    expect(await count(99)).toBeLessThanOrEqual(contextLength / 2);
  },
);

test("a chat of 100 turns runs in a context of 512, and most of each prompt is cached", async () => {
  const model = await loadForTest(fileWithTemplate(TEMPLATE), { contextLength: 512 });
  const chat = [SYSTEM];
  let prompted = 0;
  let cached = 0;
  for (let turn = 0; turn < 100; turn++) {
    chat.push(user(`What is ${turn} + 1?`));
    const { text, usage, finishReason } = await model.generate(chat, {
      overflow,
      maxTokens: 3,
      seed: turn,
    });
    expect(finishReason).not.toBe("context-full");
    chat.push({ role: "assistant", content: text });
    prompted += usage.promptTokens;
    cached += usage.cachedTokens;
  }
  expect(await model.countTokens(chat)).toBeGreaterThan(4 * 512);
  expect(prompted / 100).toBeGreaterThan(256);
  expect(cached / prompted).toBeGreaterThan(0.75);
});
