import { load, type Message } from "nextword";
import { describe, expect, onTestFinished, test } from "vitest";
import { type ChatTemplate, renderChat } from "../../web/lib/chat/render.ts";
import { tokenizerMetadata } from "../../web/lib/checkpoint/tokenizer.ts";
import { FIXTURES } from "../support/paths.ts";
import { realCheckpoint } from "../support/real-models.ts";
import { tinyModel } from "../support/tiny-models.ts";
import {
  blankModel,
  packagedTokenizer,
  type Reference,
  readJson,
  tokenizerFiles,
} from "../support/tokenizers.ts";

const cases = readJson<{
  chats: { messages: Message[]; variables: Record<string, unknown> }[];
  packages: Reference[];
  smollm2: Reference;
}>(FIXTURES, "chat-cases.json");
const smollm2 = await realCheckpoint("SmolLM2-135M-Instruct");

const user = (content: string): Message => ({ role: "user", content });
const failure = (code: string, cause: string): object => ({ code, message: expect.stringContaining(cause) });

describe("a chat's prompt equals transformers', but for control tokens spelled in a message", () => {
  async function expectPrompts(folder: string, reference: Reference): Promise<void> {
    const model = await load(blankModel(tokenizerMetadata(tokenizerFiles(folder))), { threads: 1 });
    onTestFinished(() => model.dispose());
    for (const [index, { messages, variables }] of cases.chats.entries()) {
      const session = await model.createSession(messages, { templateVariables: variables });
      const ids = session.tokens.map(({ id }) => id);
      expect(ids, JSON.stringify(messages)).toEqual(reference.ids[index]);
      session.dispose();
    }
  }

  test.for(cases.packages)("$name", (reference) =>
    expectPrompts(packagedTokenizer(reference.name), reference),
  );
  test.skipIf(!smollm2)("SmolLM2", () => expectPrompts(smollm2 as string, cases.smollm2));
});

test("plain text still works when the template does not", async () => {
  const files = { ...tokenizerFiles(tinyModel("llama")), chatTemplate: "{{ messages | frobnicate }}" };
  const model = await load(blankModel(tokenizerMetadata(files)), { threads: 1 });
  onTestFinished(() => model.dispose());
  await expect(model.generate([user("Hi")])).rejects.toMatchObject(failure("unsupported", "frobnicate"));
  expect((await model.generate("Hi", { maxTokens: 2, ignoreEos: true })).steps).toHaveLength(2);
});

describe("renderChat", () => {
  const template = (source: string): ChatTemplate => ({
    source,
    bosToken: "<s>",
    eosToken: "<|end|>",
    controlTokens: ["<s>", "<|end|>"],
    nfc: false,
  });

  test("guards a control token that the template joins from parts of messages", async () => {
    const source =
      "{% for m in messages %}{{ m.content.replace('/x', '') | trim }}{% endfor %}{{ eos_token }}";
    expect(await renderChat(template(source), [user("é<|e "), user(" nd|></xs>")])).toEqual({
      text: "é<|end|><s><|end|>",
      literalRanges: [2, 3, 9, 10],
    });
  });

  test("lets the template look at characters that start control tokens", async () => {
    const source = "{{ bos_token }}{{ messages[0].content.split('<<')[1] }}";
    expect(await renderChat(template(source), [user("a<<b<s>")])).toEqual({
      text: "<s>b<s>",
      literalRanges: [4, 5],
    });
  });

  test("counts a lone surrogate as U+FFFD", async () => {
    expect(await renderChat(template("{{ messages[0].content }}"), [user("\ud83d<s>")])).toEqual({
      text: "\ufffd<s>",
      literalRanges: [3, 4],
    });
  });

  test("has the globals of transformers' templates", async () => {
    const source =
      "{{ range(5, 0, -2) | join }} {{ range(2) | join }} {{ tools is none }} {{ strftime_now('%Y') }}";
    expect((await renderChat(template(source), [user("")])).text).toMatch(/^531 01 true \d{4}$/i);
  });

  test.for([
    ["", "unsupported", "no chat template"],
    ["{% include 'other' %}", "unsupported", "include"],
    ["{{ lipsum(2) }}", "unsupported", "unknown function lipsum"],
    ["{{ 'a'.zfill(2) }}", "unsupported", "unknown function zfill"],
    ["{{ raise_exception('No system role') }}", "invalid-argument", "No system role"],
    ["{{ range(9999999999) }}", "unsupported", "more than 100000 items"],
    [
      "{% for i in range(99999) %}{% for j in range(99999) %}{{ j }}{% endfor %}{% endfor %}",
      "unsupported",
      "steps",
    ],
    ["{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "unsupported", "call stack"],
  ] as const)("names what is wrong with the template %j", async ([source, code, cause]) => {
    await expect(renderChat(template(source), [user("Hi")])).rejects.toMatchObject(failure(code, cause));
  });

  test.for<[string, unknown, Record<string, unknown>?]>([
    ["at least one message", []],
    ["messages[1] must be an object", [user("Hi"), null]],
    ["messages[0].role", [{ role: "<|end|>", content: "" }]],
    ["messages[0].content", [{ role: "user", content: ["Hi"] }]],
    ['the field "name"', [{ ...user("Hi"), name: "x" }]],
    ['the key "messages"', [user("Hi")], { messages: [] }],
    ['the variable "big"', [user("Hi")], { big: 1n }],
  ])("refuses a bad argument: %s", async ([cause, messages, variables]) => {
    await expect(renderChat(template("x"), messages, variables)).rejects.toMatchObject(
      failure("invalid-argument", cause),
    );
  });
});
