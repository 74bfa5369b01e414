import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { generateText } from "ai";
import { cache, type LoadOptions, load, type Model } from "nextword";
import { nextword } from "nextword/ai-sdk";
import { createFetch } from "nextword/openai";
import { createLanguageModel } from "nextword/prompt-api";
import OpenAI from "openai";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { readAndStore, type Storing } from "../../web/lib/cache/prompt-store.ts";
import { failure, fileWithTemplate, loadForTest, user } from "../support/chat-models.ts";
import { runCli } from "../support/cli.ts";
import { LETS_CACHE, LLAMA_GGUF, sha256, startModelHost, temporaryFolder } from "../support/model-host.ts";
import { collect } from "../support/streams.ts";
import { tinyModel } from "../support/tiny-models.ts";

const ids = (length: number, first = 0): number[] =>
  Array.from({ length }, (_, i) => 3 + ((first + i * i) % 200));
const PROMPT = ids(110);

let folder: string;
beforeEach(() => {
  folder = temporaryFolder();
  vi.stubEnv("NEXTWORD_MODEL_CACHE", folder);
});

const files = (ending = ""): string[] =>
  readdirSync(folder).flatMap((name) =>
    name.startsWith("prompt") && name.endsWith(ending) ? join(folder, name) : [],
  );

async function read(model: Model, prompt: number[], store?: boolean | string) {
  using session = await model.createSession(prompt, { store });
  const logits = await session.logits();
  const [{ usage }] = await collect(session.stream({ maxTokens: 1 }));
  return { logits, cached: usage?.cachedTokens, key: session.storedKey };
}

/** Each has a model of its own, as after a reload. */
async function visit(
  prompt: number[],
  store: boolean | string = true,
  source = tinyModel("llama"),
  options?: LoadOptions,
) {
  using model = await load(source, { threads: 1, ...options });
  return await read(model, prompt, store);
}

test.each(["llama", "gemma3", "gpt2", "lfm2", "qwen35"])(
  "a later visit takes a prompt from the device, with the same bits: %s",
  async (name) => {
    const cold = await visit(PROMPT, false, tinyModel(name));
    expect([cold.key, readdirSync(folder)]).toEqual([undefined, []]);
    const first = await visit(PROMPT, true, tinyModel(name));
    expect(first).toEqual({ ...cold, key: expect.any(String) });
    expect(await visit(PROMPT, true, tinyModel(name), { threads: 2 })).toEqual({ ...first, cached: 96 });
  },
);

test("a prompt that only starts alike gains too, and shares the pages on disk", async () => {
  await visit(PROMPT);
  const other = [...PROMPT.slice(0, 70), ...ids(30, 5)];
  expect(await visit(other)).toMatchObject({ logits: (await visit(other, false)).logits, cached: 64 });
  expect(files(".page")).toHaveLength(4);

  const [later, earlier] = await cache.prompts();
  expect([later.tokens, earlier.tokens]).toEqual([100, 110]);
  expect(later.bytes + earlier.bytes).toBe(
    files(".page").reduce((sum, file) => sum + statSync(file).size, 0),
  );
  await cache.delete(earlier.key);
  expect(files(".page")).toHaveLength(3);
  expect((await visit(other)).cached).toBe(96);
});

test("a model's states are stored where prompts need them, and do not pile up as one grows", async () => {
  const qwen = tinyModel("qwen35");
  for (let length = 42; length <= 234; length += 32) {
    expect((await visit(ids(length), "chat", qwen)).cached).toBe(length - 42);
  }
  const sizes = files(".page").map((file) => statSync(file).size);
  expect(sizes.filter((size) => size > Math.min(...sizes))).toHaveLength(3);
  expect((await cache.prompts())[0].bytes).toBe(sizes.reduce((sum, size) => sum + size));

  // Its pages are all there, but some have no state at their end.
  for (const length of [42, 74, 106]) {
    const { logits } = await visit(ids(length), true, qwen);
    expect(await visit(ids(length), true, qwen)).toMatchObject({ logits, cached: length - 10 });
  }
});

test("a restored prefix serves other calls, and what follows the prompt is never stored", async () => {
  await visit(PROMPT);
  const stored = files(".page").map((file) => sha256(readFileSync(file)));
  await cache.clear();
  const model = await loadForTest(tinyModel("llama"));
  await model.generate([...PROMPT.slice(0, 100), ...ids(20, 9)], { maxTokens: 1 });
  await read(model, PROMPT, true);
  expect(files(".page").map((file) => sha256(readFileSync(file)))).toEqual(stored);

  const later = await loadForTest(tinyModel("llama"));
  (await later.createSession(PROMPT, { store: true })).dispose();
  expect((await later.generate([...PROMPT, 5, 6], { maxTokens: 1 })).usage.cachedTokens).toBe(110);
});

test("other weights and another precision find nothing", async () => {
  await visit(PROMPT);
  expect((await visit(PROMPT, true, tinyModel("llama3"))).cached).toBe(0);
  expect((await visit(PROMPT, true, tinyModel("llama"), { quantize: "q4_0" })).cached).toBe(0);
  expect((await visit(PROMPT, true, tinyModel("llama"), { precision: "f32" })).cached).toBe(0);
});

/** The tiny model with a RoPE base under Ollama's name. Its header grows by 32 bytes, which keeps the tensors aligned. */
function withOllamasBase(base: number): string {
  const key = (name: string): string => String.fromCharCode(name.length).padEnd(8, "\0") + name;
  const bytes = Buffer.from(
    LLAMA_GGUF.toString("latin1")
      .replace(key("llama.rope.freq_base"), key("llama.rope.global.freq_base"))
      .replace(key("general.name"), key("general.name".padEnd(37, "_"))),
    "latin1",
  );
  bytes.writeFloatLE(base, bytes.indexOf("freq_base") + "freq_base".length + 4);
  const file = join(temporaryFolder(), "m.gguf");
  writeFileSync(file, bytes);
  return file;
}

test("files that differ only in Ollama's settings keep their released fingerprint, and share no page", async () => {
  const [first, second] = [withOllamasBase(1e6), withOllamasBase(500)];
  await visit(PROMPT, true, first);
  expect((await visit(PROMPT, true, first)).cached).toBe(96);
  expect(await visit(PROMPT, true, second)).toMatchObject({
    cached: 0,
    logits: (await visit(PROMPT, false, second)).logits,
  });
  // The last release gave this value for both.
  for (const file of [first, second])
    expect((await loadForTest(file)).info.fingerprint).toBe("66d1e8ea0ccd3341");
});

function patch(file: string, at: number): void {
  const bytes = readFileSync(file);
  bytes[at] ^= 2;
  writeFileSync(file, bytes);
}

test.each<[string, (file: string) => void]>([
  ["of another format", (file) => patch(file, 4)],
  ["of other arithmetic", (file) => patch(file, 8)],
  ["with a flipped bit", (file) => patch(file, 1000)],
  ["cut short", (file) => truncateSync(file, 1000)],
  ["empty", (file) => truncateSync(file, 0)],
  ["gone", (file) => rmSync(file)],
])("a page that is %s is read afresh, and mended", async (_, damage) => {
  const first = await visit(PROMPT);
  const [second] = JSON.parse(readFileSync(files(".json")[0], "utf8")).pages[1];
  damage(join(folder, second));
  expect(await visit(PROMPT)).toEqual({ ...first, cached: 32 });
  expect(await visit(PROMPT)).toEqual({ ...first, cached: 96 });
});

test("a damaged record is not listed, and clear() removes its pages", async () => {
  await visit(PROMPT);
  writeFileSync(files(".json")[0], '{"version":1,"pages":[["../x",1]]');
  expect(await cache.prompts()).toEqual([]);
  await cache.clear();
  expect(files()).toEqual([]);
});

// This guards against accidents. If it fails, raise kArithmeticVersion or the format's version before you update it.
test("the files of version 1 stay as they are, unless a version is raised", async () => {
  const { key } = await visit(ids(32));
  const [page] = files(".page");
  expect([key, page.slice(folder.length), sha256(readFileSync(page))]).toMatchInlineSnapshot(`
    [
      "prompt:7b71580c4d551358ff7c05631bb1926c",
      "/prompt-7b71580c4d551358ff7c05631bb1926c.page",
      "32e13ba8f499da9cb2c921136615132f17c991e27755700f177c305dcb74e739",
    ]
  `);
  if (process.platform !== "win32")
    expect(files().map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
});

test("a name holds one prompt at a time", async () => {
  const { key } = await visit(PROMPT, "notes");
  expect(await visit(ids(40, 7), "notes")).toMatchObject({ key, cached: 0 });
  expect(await cache.prompts()).toMatchObject([{ key, name: "notes", tokens: 40 }]);
  expect(files(".page")).toHaveLength(1);
});

test("prompts go with their model, and with clear()", async () => {
  const host = await startModelHost({ "/m.gguf": LLAMA_GGUF }, LETS_CACHE);
  await visit(PROMPT, true, `${host.url}/m.gguf`);
  const local = await visit(PROMPT, true, tinyModel("gpt2"));
  expect(await cache.unfinished()).toEqual([]);
  const [entry] = await cache.list();
  await cache.delete(entry.key);
  expect(await cache.prompts()).toMatchObject([{ key: local.key }]);
  expect(files(".page")).toHaveLength(3);
  await cache.clear();
  expect(readdirSync(folder)).toEqual([]);
});

test("where storage is refused, the session works and has no key", async () => {
  writeFileSync(join(folder, "file"), "");
  const cold = await visit(PROMPT, false);
  vi.stubEnv("NEXTWORD_MODEL_CACHE", join(folder, "file", "cache"));
  expect(await visit(PROMPT)).toEqual(cold);
  expect(await cache.prompts()).toEqual([]);
});

test("several processes and calls may store at once", async () => {
  const prompts = [PROMPT, PROMPT, [...PROMPT.slice(0, 64), ...ids(40, 1)]];
  const model = await loadForTest(tinyModel("llama"));
  const all = await Promise.all(prompts.flatMap((prompt) => [visit(prompt), read(model, prompt, true)]));
  expect(new Set(all.map(({ key }) => key))).toEqual(new Set((await cache.prompts()).map(({ key }) => key)));
  expect(files()).toHaveLength(2 + 4);
  for (const prompt of prompts) expect((await visit(prompt)).cached).toBe(96);
});

test("a bad option is refused, and an aborted call stores nothing", async () => {
  const model = await loadForTest(tinyModel("llama"));
  for (const store of [1, ""])
    await expect(model.createSession(PROMPT, { store } as object)).rejects.toMatchObject(
      failure("invalid-argument", "store"),
    );
  const controller = new AbortController();
  const creating = model.createSession(PROMPT, { store: true, signal: controller.signal });
  controller.abort();
  await expect(creating).rejects.toMatchObject({ name: "AbortError" });
  await read(model, ids(40, 3), true);
  expect(await cache.prompts()).toMatchObject([{ tokens: 40 }]);
});

describe("with pages of 1,000 bytes", () => {
  /** Saving fails from page `lost` on, as it does when the disk is full. */
  function store(first: number, pages: number, maxBytes: number, lost = pages): Promise<string | undefined> {
    const session = {
      firstMissingPage: () => pages,
      storedPageSize: () => 1000,
      storePage: (index: number) => new Uint8Array(index < lost ? 1000 : 0),
    };
    const prompt = {
      model: { name: "m", fingerprint: "f", kvFingerprint: "f", cacheKeys: [] },
      tokens: ids(32 * pages, first),
      text: String(first),
      session: () => session,
      read: async () => vi.setSystemTime(Date.now() + 100_000),
      signal: new AbortController().signal,
    };
    return readAndStore(prompt as unknown as Storing, maxBytes);
  }
  const listed = async (): Promise<string[]> =>
    (await cache.prompts()).map(({ text, bytes }) => `${text}: ${bytes}`);
  beforeEach(() => () => void vi.useRealTimers());

  test("the prompt that was used longest ago makes room, and one that is too long keeps its start", async () => {
    for (const first of [1, 2, 1, 3]) await store(first, 2, 5000);
    expect(await listed()).toEqual(["3: 2000", "1: 2000"]);
    await store(4, 9, 5000);
    expect(await listed()).toEqual(["4: 5000"]);
    expect(files(".page")).toHaveLength(5);
  });

  test("a write that fails leaves no file, and harms no other prompt", async () => {
    await store(1, 2, 9000);
    expect(await store(2, 3, 9000, 2)).toBeUndefined();
    expect(await listed()).toEqual(["1: 2000"]);
    expect(files()).toHaveLength(3);
  });
});

describe("a system prompt", () => {
  const system = "The keeper of the light wrote down the weather every day. ".repeat(3);
  const file = fileWithTemplate("{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}");
  const texts = async (): Promise<string[]> => (await cache.prompts()).map(({ text }) => text);
  const alone = [expect.stringMatching(/\[system\]The keeper.*day\. \[user\]$/)];

  test("is stored by the OpenAI adapter when asked, without the user's message", async () => {
    const ask = async (store: boolean) => {
      const fetch = createFetch(await loadForTest(file, { contextLength: 256 }));
      const messages = [
        { role: "system" as const, content: system },
        { role: "user" as const, content: "A secret" },
      ];
      const body = { model: "m", messages, max_tokens: 1, nextword: { store } };
      return (await new OpenAI({ apiKey: "none", fetch }).chat.completions.create(body)).usage;
    };
    await ask(false);
    expect(await texts()).toEqual([]);
    expect((await ask(true))?.prompt_tokens_details?.cached_tokens).toBeGreaterThan(32);
    expect(await texts()).toEqual(alone);
  });

  test("and by the AI SDK's", async () => {
    const model = nextword(await loadForTest(file));
    const providerOptions = { nextword: { store: true } };
    await generateText({
      model,
      system,
      messages: [user("A secret") as never],
      maxOutputTokens: 1,
      providerOptions,
    });
    expect(await texts()).toEqual(alone);
  });

  test.for(["create", "append", "prompt"] as const)(
    "and by a LanguageModel that gets it in %s()",
    async (call) => {
      const model = await loadForTest(file, { contextLength: 256 });
      const messages: [LanguageModelSystemMessage, LanguageModelMessage] = [
        { role: "system", content: system },
        { role: "user", content: "A secret" },
      ];
      const ask = async (store?: boolean) => {
        const initialPrompts = call === "create" ? messages : undefined;
        const session = await createLanguageModel(model, { store }).create({ initialPrompts });
        if (call === "append") await session.append(messages as never);
        const responseConstraint = /ok/ as never;
        await session.prompt(call === "prompt" ? (messages as never) : "Another", { responseConstraint });
      };
      await ask();
      await expect(ask("false" as never)).rejects.toThrow("store must be true or false.");
      expect(await texts()).toEqual([]);
      await ask(true);
      expect(await texts()).toEqual(alone);
    },
  );

  test("and by the command, which lists and deletes it", async () => {
    const path = join(temporaryFolder(), "model.gguf");
    writeFileSync(path, await file.bytes());
    const generate = ["generate", "A secret", "--model", path, "-n", "1", "--store"];
    expect(await runCli(...generate)).toMatchObject({ code: 2, stderr: expect.stringContaining("--system") });
    expect(await runCli(...generate, "--system", system)).toMatchObject({ code: 0 });
    expect(await texts()).toEqual(alone);
    const [{ key }] = await cache.prompts();
    expect((await runCli("cache", "prompts")).stdout).toContain(key);
    expect(await runCli("cache", "delete", key)).toMatchObject({ code: 0 });
    expect(files()).toEqual([]);
  });
});
