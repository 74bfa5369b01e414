import { type Constraining, type Generating, load, loadTokenizer } from "nextword";
import { afterAll, describe, expect, test, vi } from "vitest";
import { failure, fileWithTemplate, loadForTest, user } from "../support/chat-models.ts";
import { collect, idsOf, stepsOf } from "../support/streams.ts";
import { expectedOf, tinyModel } from "../support/tiny-models.ts";
import { packagedTokenizer, readJson } from "../support/tokenizers.ts";

const { prompt, promptIds, lastLogits, eosTokenId } = expectedOf("llama");
const model = await load(tinyModel("llama"), { threads: 1, precision: "f32", draft: tinyModel("llama") });
/** The ids are 0, 1 and 2. */
const toy = await load({ table: { "": { a: 5, b: 3, c: 2 } } });
afterAll(() => {
  model.dispose();
  toy.dispose();
});

const unchanged = () => undefined;
const ban =
  (...ids: number[]) =>
  (logits: Float32Array) => {
    for (const id of ids) logits[id] = -Infinity;
  };

describe("a hook that changes nothing gives the steps of none", () => {
  test.for<Generating & Constraining>([
    { temperature: 0 },
    { temperature: 1.2, topP: 0.9, repetitionPenalty: 1.3, topLogprobs: 3 },
    { stop: ["e"] },
    { temperature: 0, speculate: "lookup" },
    { speculate: "draft" },
    { constraint: { regex: "[a-z]{3} dictated text [0-9]+" } },
    { constraint: { jsonSchema: { type: "array", items: { type: "string" } } } },
  ])("%j", async (given) => {
    const options = { seed: 5, maxTokens: 30, ...given };
    const { steps } = await model.generate(prompt, options);
    const processLogits = vi.fn();
    expect((await model.generate(prompt, { ...options, processLogits })).steps).toEqual(steps);
    expect(processLogits).toHaveBeenCalledTimes(steps.length);
    expect(await stepsOf(model.stream(prompt, { ...options, processLogits }))).toEqual(steps);
    expect(processLogits).toHaveBeenCalledTimes(2 * steps.length);
  });

  test("a chat keeps its default sampling", async () => {
    const chatty = await loadForTest(fileWithTemplate("{{ messages[0].content }}"));
    using session = await chatty.createSession([user("Hi")]);
    const { stages } = await session.inspect({ processLogits: unchanged });
    expect(stages.map(({ name }) => name)).toEqual([
      "model",
      "processLogits",
      "repetitionPenalty",
      "temperature",
      "minP",
    ]);
  });
});

test("it sees the logits of transformers and the ids so far, and its array is moved back", async () => {
  const seen: { copy: Float32Array; logits: Float32Array; tokens: readonly number[] }[] = [];
  const { steps } = await model.generate(prompt, {
    maxTokens: 3,
    ignoreEos: true,
    processLogits: (logits, { tokens }) => seen.push({ copy: logits.slice(), logits, tokens }),
  });
  for (const [id, logit] of lastLogits.entries()) expect(seen[0].copy[id]).toBeCloseTo(logit, 3);
  expect(seen.map(({ tokens }) => tokens)).toEqual(
    [0, 1, 2].map((n) => [...promptIds, ...idsOf(steps).slice(0, n)]),
  );
  expect(seen.map(({ logits }) => logits.length)).toEqual([0, 0, 0]);
});

test("its edits decide the token, and a step's figures stay the model's own", async () => {
  using session = await toy.createSession("a");
  const step = await session.step({ processLogits: async (logits) => ban(0, 1)(await logits) });
  expect(step).toMatchObject({ text: "c", rank: 2, logprob: expect.closeTo(Math.log(0.2), 5) });
  expect((await session.logits())[0]).toBeCloseTo(Math.log(0.5), 5);
  expect(
    (await collect(session.stream({ maxTokens: 2, processLogits: ban(0, 2) }))).map(({ text }) => text),
  ).toEqual(["b", "b"]);
  expect(await session.step({ token: 0, processLogits: () => expect.unreachable() })).toMatchObject({
    text: "a",
  });
});

test("it can give a token a chance that the model does not, and a stop string still ends the text", async () => {
  const [{ id }] = await toy.tokenize("!");
  const result = await toy.generate("a", {
    temperature: 0,
    stop: ["a!"],
    processLogits: (logits, { tokens }) => tokens.length === 4 && logits.fill(9, id, id + 1),
  });
  expect(result).toMatchObject({ text: "aa", finishReason: "stop" });
});

test("inspect shows it before the constraint and the stages", async () => {
  using session = await toy.createSession("a", { constraint: { regex: "[ab]+" } });
  const options = { processLogits: ban(0), temperature: 2 };
  const { stages, chosen } = await session.inspect(options);
  expect(stages).toMatchObject([
    { name: "model", kept: 3 },
    { name: "processLogits", kept: 2, keptMass: expect.closeTo(0.5, 5) },
    { name: "constraint", kept: 1, keptMass: expect.closeTo(0.6, 5) },
    { name: "temperature", kept: 1 },
  ]);
  expect(stages[1].top.map(({ probability }) => probability)).toEqual(
    [0, 0.6, 0.4].map((p) => expect.closeTo(p, 5)),
  );
  expect((await session.step(options)).id).toBe(chosen.id);
});

test("a constraint still closes within the limit", async () => {
  const result = await toy.generate("a", {
    constraint: { regex: "[ab]+c" },
    maxTokens: 4,
    temperature: 0,
    processLogits: ban(0),
  });
  expect(result).toMatchObject({ text: "bbbc", finishReason: "length" });
});

test.for<[string, Generating["processLogits"]]>([
  ["processLogits set the logit of token 1 to NaN", (logits) => logits.fill(Number.NaN, 1)],
  ["processLogits set the logit of token 2 to Infinity", (logits) => logits.fill(Infinity, 2)],
  ["processLogits bans every token.", ban(0, 1, 2)],
  ["processLogits bans every token that the constraint allows", ban(0, 1)],
  [
    "processLogits must not transfer",
    (logits) => structuredClone(logits, { transfer: [logits.buffer as ArrayBuffer] }),
  ],
  ["processLogits must be a function", "greedy" as never],
])("%s", async ([message, processLogits]) => {
  const constraint = { regex: "[ab]+" };
  const error = failure("invalid-argument", message);
  await expect(toy.generate("a", { constraint, processLogits })).rejects.toMatchObject(error);
  using session = await toy.createSession("a", { constraint });
  await expect(session.step({ processLogits })).rejects.toMatchObject(error);
  await expect(session.inspect({ processLogits })).rejects.toMatchObject(error);
  expect((await session.step({ temperature: 0 })).text).toBe("a");
  expect(session.tokens).toHaveLength(2);
});

test("what it throws is what the call rejects with", async () => {
  const mine = new RangeError("mine");
  await expect(toy.generate("a", { processLogits: () => Promise.reject(mine) })).rejects.toBe(mine);
  using session = await toy.createSession("a");
  const steps = session.stream({
    processLogits(_, { tokens }) {
      if (tokens.length === 3) throw mine;
    },
  });
  await expect(collect(steps)).rejects.toBe(mine);
  expect(session.tokens).toHaveLength(3);
});

test("while it hangs, other calls end, and an abort or a disposal ends its own", async () => {
  const options = { seed: 1, maxTokens: 12 };
  const { steps } = await model.generate(prompt, options);
  const releases: (() => void)[] = [];
  const processLogits = () => new Promise<void>((resolve) => releases.push(resolve));
  const controller = new AbortController();
  const session = await model.createSession(prompt);
  const hanging = Promise.allSettled([
    model.generate(prompt, { processLogits, signal: controller.signal }),
    collect(session.stream({ processLogits })),
  ]);
  await vi.waitUntil(() => releases.length === 2, 60_000);
  expect((await model.generate(prompt, options)).steps).toEqual(steps);
  controller.abort("enough");
  session.dispose();
  expect(await hanging).toMatchObject([{ reason: "enough" }, { reason: { code: "disposed" } }]);
  for (const release of releases) release();
  expect((await model.generate(prompt, { ...options, processLogits: unchanged })).steps).toEqual(steps);
});

test("concurrent calls each get their own logits", async () => {
  const calls = [1, 2, 3, 4, 5].map((seed) => ({ seed, maxTokens: 16, logitBias: { [40 + seed]: 8 } }));
  const expected = await Promise.all(calls.map((options) => model.generate(prompt, options)));
  const hooked = calls.map(({ seed, maxTokens }) =>
    model.generate(prompt, {
      seed,
      maxTokens,
      processLogits(logits) {
        logits[40 + seed] += 8;
      },
    }),
  );
  expect((await Promise.all(hooked)).map(({ steps }) => steps)).toEqual(expected.map(({ steps }) => steps));
});

test("hooks may wait for calls of their own model, however many run", async () => {
  const processLogits = () => toy.score("a", "b");
  const results = Array.from({ length: 300 }, () =>
    toy.generate("a", { maxTokens: 1, temperature: 0, processLogits }),
  );
  expect((await Promise.all(results)).map(({ text }) => text).join("")).toBe("a".repeat(300));
});

describe("vocabulary()", () => {
  test("marks the tokens that tokenizer.json calls special", async () => {
    const folder = packagedTokenizer("qwen2_5");
    type Added = { id: number; content: string; special: boolean };
    const file = readJson<{ added_tokens: Added[]; model: { vocab: Record<string, number> } }>(
      folder,
      "tokenizer.json",
    );
    using tokenizer = await loadTokenizer(`${folder}/tokenizer.json`);
    const all = await tokenizer.vocabulary();
    expect(all).toHaveLength(Object.keys(file.model.vocab).length + file.added_tokens.length);
    expect(all.findIndex(({ id }, index) => id !== index)).toBe(-1);
    expect(all[file.model.vocab.Ġcat]).toEqual({
      id: file.model.vocab.Ġcat,
      text: " cat",
      bytes: new TextEncoder().encode(" cat"),
      control: false,
    });
    const special = file.added_tokens.filter((token) => token.special).map(({ content }) => content);
    expect(all.filter(({ control }) => control).map(({ text }) => text)).toEqual(special);
  });

  test("a model's has an entry for each logit, and its end tokens are control tokens", async () => {
    const all = await model.vocabulary();
    expect(all).toHaveLength(lastLogits.length);
    expect(all[eosTokenId].control).toBe(true);
    expect(idsOf((await toy.vocabulary()).filter(({ control }) => control))).toEqual(toy.info.eosIds);
  });
});
