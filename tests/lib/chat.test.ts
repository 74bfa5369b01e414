import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Message, Prompt, Templating } from "nextword";
import { describe, expect, test } from "vitest";
import { reactive } from "vue";
import { type ChatTemplate, renderChat } from "../../web/lib/chat/render.ts";
import { tokenizerMetadata } from "../../web/lib/checkpoint/tokenizer.ts";
import {
  failure,
  fileWithTemplate,
  loadForTest,
  promptIds,
  promptText,
  user,
} from "../support/chat-models.ts";
import { FIXTURES } from "../support/paths.ts";
import { realCheckpoint } from "../support/real-models.ts";
import { blankModel, packagedTokenizer, readJson, tokenizerFiles } from "../support/tokenizers.ts";

interface Reference {
  name: string;
  ids: Record<string, number[][]>;
}

const cases = readJson<{
  chats: Record<string, ({ messages: Message[]; variables: Record<string, unknown> } & Templating)[]>;
  packages: Reference[];
  smollm2: Reference;
  granite: Reference;
}>(FIXTURES, "chat-cases.json");
const smollm2 = await realCheckpoint("SmolLM2-135M-Instruct");
const granite = process.env.NEXTWORD_GRANITE;

describe("a chat's prompt equals transformers', but for control tokens spelled in a message", () => {
  async function expectPrompts(folder: string, reference: Reference): Promise<void> {
    const file = join(folder, "chat_template.jinja");
    const files = {
      ...tokenizerFiles(folder),
      ...(existsSync(file) && { chatTemplate: readFileSync(file, "utf8") }),
    };
    const model = await loadForTest(blankModel(tokenizerMetadata(files)));
    for (const [group, expected] of Object.entries(reference.ids)) {
      for (const [index, { messages, variables, ...rest }] of cases.chats[group].entries()) {
        const options = { templateVariables: variables, ...rest };
        expect(await promptIds(model, messages, options), JSON.stringify(messages)).toEqual(expected[index]);
        expect(await model.countTokens(messages, options)).toBe(expected[index].length);
      }
    }
    if (reference.ids.tools) return;
    const [{ messages, tools }] = cases.chats.tools;
    await expect(model.generate(messages, { tools })).rejects.toMatchObject(failure("unsupported", "tools"));
  }

  test.for(cases.packages)("$name", (reference) =>
    expectPrompts(packagedTokenizer(reference.name), reference),
  );
  test.skipIf(!smollm2)("SmolLM2", () => expectPrompts(smollm2 as string, cases.smollm2));
  test.skipIf(!granite)("Granite", () => expectPrompts(granite as string, cases.granite));
});

describe("a chat", () => {
  const CONTENTS = "{% for message in messages %}[{{ message.content }}]{% endfor %}";

  test("may be a framework's proxy, and is read when the call is made", async () => {
    const model = await loadForTest(fileWithTemplate(`${CONTENTS}{{ facts.list[0].name }}`));
    const messages = reactive([user("one")]);
    const text = promptText(model, messages, {
      templateVariables: reactive({ facts: { list: [{ name: "x" }] } }),
    });
    messages[0].content = "two";
    expect(await text).toBe("[one]x");
  });

  test("has its parts joined for a template that knows only strings", async () => {
    const model = await loadForTest(fileWithTemplate(CONTENTS));
    const content = ["a", "b"].map((text) => ({ type: "text" as const, text }));
    expect(await promptText(model, [{ role: "user", content }])).toBe("[a\nb]");
  });

  test("takes a result's calls as they are, and no content beside them", async () => {
    const model = await loadForTest(fileWithTemplate("{{ messages | tojson }}"));
    const call = { name: "f", arguments: { x: 1 } };
    const messages: Prompt = [
      { role: "assistant", content: null, tool_calls: [call] },
      { role: "assistant", content: "Hi", tool_calls: [] },
      { role: "assistant", content: "Hi", tool_calls: undefined },
    ];
    expect(JSON.parse(await promptText(model, messages))).toEqual([
      { role: "assistant", content: "", tool_calls: [{ type: "function", function: call }] },
      { role: "assistant", content: "Hi" },
      { role: "assistant", content: "Hi" },
    ]);
  });

  test("can give the template functions, which run on the caller's thread", async () => {
    const model = await loadForTest(
      fileWithTemplate("{{ strftime_now('%Y') }} {{ twice(2) }} {{ twice(twice(2)) }}"),
    );
    const templateVariables = {
      strftime_now: (format: string) => `${format}=1999`,
      twice: (n: number) => 2 * n,
    };
    expect(await promptText(model, [user("")], { templateVariables })).toBe("%Y=1999 4 8");
  });

  test("can give them at any depth, also from another function, and with lists and objects as arguments", async () => {
    const calls = "{{ text.upper('a') }} {{ steps[1](1) }} {{ adder(2)(3) }} {{ size([1, 2]) }}";
    const model = await loadForTest(
      fileWithTemplate(`${calls}{% for message in messages %} {{ text.role(message) }}{% endfor %}`),
    );
    const templateVariables = {
      text: {
        upper: (text: string) => text.toUpperCase(),
        role: (message: Map<string, { value: string }>) => message.get("role")?.value,
      },
      steps: [(n: number) => n + 1, (n: number) => n + 2],
      adder: (a: number) => (b: number) => a + b,
      size: (list: unknown[]) => list.length,
    };
    const chat: Message[] = [user("a"), { role: "assistant", content: "b" }];
    expect(await promptText(model, chat, { templateVariables })).toBe("A 3 5 2 user assistant");
  });

  test("can be counted when it is longer than the context, and the error has both counts", async () => {
    const model = await loadForTest(fileWithTemplate(CONTENTS), { contextLength: 32 });
    const content = "word ".repeat(100);
    const needed = (await model.tokenize(`[${content}]`)).length;
    expect(await model.countTokens([user(content)])).toBe(needed);
    await expect(model.generate([user(content)])).rejects.toMatchObject({
      code: "context-full",
      details: { needed, available: 32 },
    });
  });

  test("is counted like text and ids", async () => {
    const model = await loadForTest(fileWithTemplate(CONTENTS));
    const ids = await promptIds(model, "Some text");
    expect([await model.countTokens("Some text"), await model.countTokens(ids)]).toEqual([
      ids.length,
      ids.length,
    ]);
  });

  test("leaves plain text working when the template does not", async () => {
    const model = await loadForTest(fileWithTemplate("{{ messages | frobnicate }}"));
    await expect(model.generate([user("Hi")])).rejects.toMatchObject(failure("unsupported", "frobnicate"));
    expect((await model.generate("Hi", { maxTokens: 2, ignoreEos: true })).steps).toHaveLength(2);
  });

  test("is refused with the cause if it is malformed", async () => {
    const model = await loadForTest(fileWithTemplate("x"));
    const loop: Record<string, unknown> = {};
    loop.self = loop;
    const deep = JSON.parse(`${"[".repeat(100)}${"]".repeat(100)}`);
    const tool = { name: "f", parameters: {} };
    const bad: [string, unknown, object?][] = [
      ["messages[1] must be an object", [user("Hi"), null]],
      ["messages[0].role", [{ role: "<|end|>", content: "" }]],
      ["messages[0].content must be", [{ role: "user", content: null }]],
      ["messages[0].content[0]", [{ role: "user", content: [{ type: "image_url" }] }]],
      ["messages[0].name", [{ ...user("Hi"), name: 1 }]],
      ['the field "text"', [{ ...user("Hi"), text: "x" }]],
      ['must be "assistant"', [{ ...user("Hi"), tool_calls: [] }]],
      ["tool_calls[0] must have a name", [{ role: "assistant", tool_calls: [{ function: {} }] }]],
      ["16777216 characters", [user("a".repeat(2 ** 23)), user("a".repeat(2 ** 23 + 1))]],
      ["262144 values", Array(100_000).fill(user(""))],
      ["64 levels", [{ role: "assistant", tool_calls: [{ name: "f", arguments: deep }] }]],
      ['the key "messages"', [user("Hi")], { templateVariables: { messages: [] } }],
      ['variable "big"', [user("Hi")], { templateVariables: { big: 1n } }],
      ['variable "loop"', [user("Hi")], { templateVariables: { loop } }],
      ["leaves out the last message", [user("Hi")], { continueFinalMessage: true }],
      ["overflow applies only to", "Hi", { overflow: "drop-oldest" }],
      ["tools[0] must be", [user("Hi")], { tools: [{ ...tool, name: 'a"b' }] }],
      ["the same name", [user("Hi")], { tools: [tool, tool] }],
      ["no such tool", [user("Hi")], { tools: [tool], toolChoice: { name: "g" } }],
      ["no such tool", [user("Hi")], { toolChoice: "required" }],
    ];
    for (const [cause, prompt, options] of bad) {
      await expect(model.generate(prompt as Prompt, options)).rejects.toMatchObject(
        failure("invalid-argument", cause),
      );
    }
  });
});

describe("renderChat", () => {
  function render(source: string, ...contents: string[]): ReturnType<typeof renderChat> {
    const controlTokens = ["<s>", "<|end|>"];
    const template: ChatTemplate = {
      source,
      bosToken: "<s>",
      eosToken: "<|end|>",
      controlTokens,
      nfc: false,
    };
    return renderChat(template, { messages: contents.map((content) => ({ role: "user", content })) });
  }

  test("guards a control token that the template joins from parts of messages", () => {
    const source =
      "{% for m in messages %}{{ m.content.replace('/x', '') | trim }}{% endfor %}{{ eos_token }}";
    expect(render(source, "é<|e ", " nd|></xs>")).toEqual({
      text: "é<|end|><s><|end|>",
      literalRanges: [2, 3, 9, 10],
    });
  });

  test("lets the template look at characters that start control tokens", () => {
    const source = "{{ bos_token }}{{ messages[0].content.split('<<')[1] }}";
    expect(render(source, "a<<b<s>")).toEqual({ text: "<s>b<s>", literalRanges: [4, 5] });
  });

  test("guards only what spells a control token, however many could start one", () => {
    const { literalRanges } = render("{{ messages[0].content }}", `${"<".repeat(1e6)}s>`);
    expect(literalRanges).toEqual([1e6 - 1, 1e6]);
  });

  test("counts a lone surrogate as U+FFFD", () => {
    expect(render("{{ messages[0].content }}", "\ud83d<s>")).toEqual({
      text: "\ufffd<s>",
      literalRanges: [3, 4],
    });
  });

  test("has the globals of transformers' templates", () => {
    const source =
      "{{ range(5, 0, -2) | join }} {{ range(2) | join }} {{ tools is none }} {{ strftime_now('%Y') }}";
    expect(render(source, "").text).toMatch(/^531 01 true \d{4}$/i);
  });

  test("strips whole characters, as Python does", () => {
    const source = "{% set text = messages[0].content %}{{ text.lstrip('😀x') }}|{{ text.rstrip('😀x') }}";
    expect(render(source, "x😀😁x😀").text).toBe("😁x😀|x😀😁");
  });

  test.for([
    ["", "unsupported", "no chat template"],
    ["{% include 'other' %}", "unsupported", "include"],
    ["{{ lipsum(2) }}", "unsupported", "unknown function lipsum"],
    ["{{ 'a'.zfill(2) }}", "unsupported", "unknown function zfill"],
    ["{{ raise_exception('No system role') }}", "invalid-argument", "No system role"],
  ] as const)("names what is wrong with the template %j", ([source, code, cause]) => {
    expect(() => render(source, "Hi")).toThrow(expect.objectContaining(failure(code, cause)));
  });
});
