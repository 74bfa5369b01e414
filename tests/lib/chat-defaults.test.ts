// What a chat gets without asking: sampling settings, a sight of its schema, and turns that a strict template takes.
import type { Message, Prompt } from "nextword";
import { createFetch } from "nextword/openai";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { sketchSchema } from "../../web/lib/chat/sketch.ts";
import type { MetadataEntry } from "../../web/lib/checkpoint/gguf-writer.ts";
import { tokenizerMetadata } from "../../web/lib/checkpoint/tokenizer.ts";
import { fileWithTemplate, loadForTest, promptText, user } from "../support/chat-models.ts";
import { collect, stepsOf } from "../support/streams.ts";
import { tinyModel } from "../support/tiny-models.ts";
import { blankModel, packagedTokenizer, tokenizerFiles } from "../support/tokenizers.ts";

const TEMPLATE = "{% for message in messages %}[{{ message.role }}:{{ message.content }}]{% endfor %}";
const chat = [user("Hi")];

function advising(advice: Record<string, number | string>): Blob {
  const entries = Object.entries(advice).map(([name, value]) => ({
    key: `general.sampling.${name}`,
    type: typeof value === "string" ? "string" : name === "top_k" ? "int32" : "float32",
    value,
  }));
  const tokenizer = tokenizerMetadata({ ...tokenizerFiles(tinyModel("llama")), chatTemplate: TEMPLATE });
  return blankModel([...tokenizer, ...(entries as MetadataEntry[])]);
}

describe("info.sampling", () => {
  test("is the publisher's advice, less what no sampler could follow", async () => {
    const advice = { temp: 0.7, top_k: 20, top_p: 0.8, min_p: 7, penalty_repeat: "high" };
    const { info } = await loadForTest(advising(advice));
    expect(info.sampling).toEqual({ temperature: 0.7, topK: 20, topP: 0.8 });
    expect((await loadForTest(advising({}))).info.sampling.temperature).toBeLessThan(1);
  });

  test("is what a chat gets in every call, unless it sets an option of its own", async () => {
    // All tokens are equally likely, so top-k keeps those with the lowest ids.
    const model = await loadForTest(advising({ top_k: 5 }));
    const options = { seed: 1, maxTokens: 20, ignoreEos: true, topLogprobs: 1 };
    const isAdvised = (steps: { id: number }[]) => steps.every(({ id }) => id < 5);
    const generated = async (prompt: Prompt, more = {}) =>
      (await model.generate(prompt, { ...options, ...more })).steps;
    expect(isAdvised(await generated(chat))).toBe(true);
    expect(await stepsOf(model.stream(chat, options))).toEqual(await generated(chat));
    expect(isAdvised(await generated("Hi"))).toBe(false);
    expect(isAdvised(await generated(chat, { temperature: 1 }))).toBe(false);

    using session = await (await model.createSession(chat)).fork();
    expect((await session.inspect()).stages.map(({ name }) => name)).toEqual(["model", "topK"]);
    expect(isAdvised([await session.step(), ...(await collect(session.stream(options)))])).toBe(true);

    const { completions } = new OpenAI({ fetch: createFetch(model), apiKey: "unused" }).chat;
    const said = async (more: object) => {
      const body = {
        model: "any",
        messages: [{ role: "user" as const, content: "Hi" }],
        nextword: options,
        ...more,
      };
      return (await completions.create(body)).choices[0].message.content;
    };
    expect(await said({})).toBe((await model.generate(chat, options)).text);
    expect(await said({ top_k: -1 })).toBe((await model.generate(chat, { ...options, temperature: 1 })).text);
  });

  test("gives way to greedy decoding under a constraint", async () => {
    const model = await loadForTest(advising({ temp: 2 }));
    const options = { constraint: { regex: /[a-z]{9}/ } };
    const result = await model.generate(chat, options);
    expect([result.text, result.seed]).toEqual([
      (await model.generate(chat, { ...options, temperature: 0 })).text,
      undefined,
    ]);
    expect((await model.generate("Hi", options)).seed).toBeDefined();
  });
});

describe("a chat's schema", () => {
  const constraint = { jsonSchema: z.object({ city: z.string().describe("Where to") }) };

  test("comes before the last request and is counted, unless it is hidden", async () => {
    const model = await loadForTest(fileWithTemplate(TEMPLATE));
    const messages: Message[] = [user("a"), { role: "assistant", content: "b" }, user("c")];
    const shown = await promptText(model, messages, { constraint });
    expect(shown).toMatch(/^\[user:a\]\[assistant:b\]\[system:.*city.*Where to.*\]\[user:c\]$/);
    expect(await model.countTokens(messages, { constraint })).toBe((await model.tokenize(shown)).length);
    expect(await promptText(model, messages, { constraint, showSchema: false })).toBe(
      await promptText(model, messages),
    );
    expect(await promptText(model, [user("a"), user("b")], { constraint })).toMatch(/\[user:a\]\[user:b\]$/);
    expect(await promptText(model, "text", { constraint })).not.toContain("city");
  });

  test.each<[object, string]>([
    [
      { properties: { a: { type: ["integer", "null"] }, b: { enum: ["x", 1] } }, required: ["a"] },
      "{a: integer | null, b?: string (one of x, 1)}",
    ],
    [
      { type: "array", items: { type: "string", format: "date", nullable: true } },
      "[string | null (date), ...]",
    ],
    [
      { anyOf: [{ $ref: "#/$defs/a" }, { items: { $ref: "#" } }], $defs: { a: { const: 1 } } },
      "(one of 1) | [..., ...]",
    ],
  ])("is compact: %j", (schema, sketch) => expect(sketchSchema(schema, 1000)).toBe(sketch));

  test("stays short, however far its references multiply", () => {
    const level = (i: number) => ({
      prefixItems: Array(9).fill({ $ref: `#/$defs/${i + 1}` }),
      type: "array",
    });
    const $defs = {
      ...Array.from({ length: 30 }, (_, i) => level(i)),
      30: { enum: Array.from({ length: 999 }, (_, i) => i) },
    };
    expect(sketchSchema({ $ref: "#/$defs/0", $defs }, 500).length).toBeLessThan(1000);
  });
});

test("Gemma 3's strict template takes turns in any order, and loses no part", async () => {
  const model = await loadForTest(blankModel(tokenizerMetadata(tokenizerFiles(packagedTokenizer("gemma3")))));
  const turns = async (roles: string) => {
    const names = { s: "system", u: "user", a: "assistant" } as const;
    const messages = [...roles].map((letter, i) => ({ role: names[letter as "s"], content: String(i) }));
    return Array.from(
      (await promptText(model, messages)).matchAll(/turn>(\w+)\n([^<]*)<end/g),
      ([, role, text]) => `${role} ${text}`,
    );
  };
  expect(await turns("ssuu")).toEqual(["user 0\n\n1\n\n2\n\n3"]);
  expect(await turns("uaasu")).toEqual(["user 0", "model 1\n\n2", "user 3\n\n4"]);
  expect(await turns("au")).toEqual(["user ", "model 0", "user 1"]);
  const content = ["One.", "Two."].map((text) => ({ type: "text" as const, text }));
  expect(await promptText(model, [{ role: "system", content }, user("Hi")])).toContain("One.\nTwo.\n\nHi");
});
