import { type Generating, load, type Model, type Session } from "nextword";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { collect, idsOf } from "../support/streams.ts";
import { expectedOf, tinyModel } from "../support/tiny-models.ts";

describe("stop strings", () => {
  let model: Model;
  beforeAll(async () => {
    const table = { "Go:": { " one": 1 }, " one": { " two,": 1 }, " two,": { " three": 1 } };
    model = await load({ table });
  });
  afterAll(() => model.dispose());

  test.each<[string, Generating, string[], string]>([
    ["none", {}, [" one", " two,", " three", ""], "eos"],
    ["one that spans tokens", { stop: ["e tw"] }, [" on", ""], "stop"],
    ["one inside a token", { stop: ["wo"] }, [" one", " t"], "stop"],
    ["one that only half arrives", { stop: [", four"] }, [" one", " two", ", three", ""], "eos"],
    ["one cut off by the end token", { stop: ["three!"] }, [" one", " two,", " ", "three"], "eos"],
    ["one cut off by the limit", { stop: [", th"], maxTokens: 2 }, [" one", " two,"], "length"],
  ])("%s", async (_, options, deltas, finishReason) => {
    const steps = await collect(model.stream("Go:", options));
    expect(steps.map((step) => step.delta)).toEqual(deltas);
    expect(steps.at(-1)?.finishReason).toBe(finishReason);
    expect(await model.generate("Go:", options)).toMatchObject({ text: deltas.join(""), finishReason });
  });
});

describe("held-back text follows the session", () => {
  const table = { a: { " b": 1 }, " b": { " c": 1 }, " x": { " c": 1 }, " c": { " x": 0, " d": 1 } };
  let model: Model;
  beforeAll(async () => {
    model = await load({ table });
  });
  afterAll(() => model.dispose());

  /** Streams with the stop string " b c", and edits the session once " b" is held back. */
  async function afterEditing(edit: (session: Session) => Promise<unknown>) {
    using session = await model.createSession("a");
    const steps = [];
    for await (const step of session.stream({ stop: [" b c"] })) {
      if (steps.push(step) === 1) await edit(session);
    }
    return [steps.map((step) => step.delta).join("|"), steps.at(-1)?.finishReason];
  }

  test("a rewind takes it away", async () => {
    const edit = (session: Session) => session.rewind().then(() => session.append(" x"));
    expect(await afterEditing(edit)).toEqual(["| c| d|", "eos"]);
  });

  test("appended text breaks the match", async () => {
    expect(await afterEditing((session) => session.append(" x"))).toEqual(["| c| d|", "eos"]);
  });

  test("a rewind to its place brings it back", async () => {
    const edit = (session: Session) => session.append(" x").then(() => session.rewind());
    expect(await afterEditing(edit)).toEqual(["|", "stop"]);
  });

  test("it is not lost when the loop is left, nor to a fork", async () => {
    using session = await model.createSession("a");
    for await (const _ of session.stream({ stop: [" b x"] })) break;
    using fork = await session.fork();
    expect([(await session.step()).delta, (await fork.step()).delta]).toEqual([" b c", " b c"]);
  });
});

test("a stream's last step has the usage, also as JSON", async () => {
  using model = await load({ table: { "": { a: 1 } } });
  const steps = await collect(model.stream("aaaaa", { maxTokens: 3, speculate: false, seed: 1 }));
  const usage = { promptTokens: 5, cachedTokens: 0, newTokens: 3, guessed: 0, accepted: 0 };
  expect(steps.map((step) => step.usage)).toEqual([undefined, undefined, usage]);
  const again = await collect(model.stream("aaaaa", { maxTokens: 3, speculate: false, seed: 1 }));
  expect(again.at(-1)?.usage?.cachedTokens).toBe(4);
  expect(JSON.parse(JSON.stringify(steps))[2].usage).toEqual(usage);
});

test("a text that repeats itself is guessed by default, and a hook sees each step once", async () => {
  using model = await load({ table: { a: { b: 1 }, b: { c: 1 }, c: { a: 1 } } });
  const plain = await model.generate("a", { maxTokens: 40, speculate: false });
  expect(plain.usage.guessed).toBe(0);
  const lengths: number[] = [];
  const processLogits = (_: Float32Array, { tokens }: { tokens: readonly number[] }) =>
    void lengths.push(tokens.length);
  const guessed = await model.generate("a", { maxTokens: 40, processLogits });
  expect(guessed.text).toBe(`${"bca".repeat(13)}b`);
  expect(guessed.usage.accepted).toBeGreaterThan(20);
  expect(lengths).toEqual(Array.from({ length: 40 }, (_, i) => i + 1));
  expect((await collect(model.stream("a", { maxTokens: 40 }))).at(-1)?.usage?.accepted).toBeGreaterThan(20);
});

test("nothing follows an end token in the middle of the guesses", async () => {
  const table = { a: { b: 1 }, b: { c: 1 }, c: { d: 1 }, d: { e: 1 } };
  const model = await load({ table }, { draft: { table } });
  const [end] = model.info.eosIds as [number];
  const [b, c, d, e] = [0, 1, 2, 3];
  const match = [b, b, c, c, d, d, b, d, c, e, e, b, c, d];
  const result = await model.generate([...match, e, end, e, ...match], { speculate: "lookup" });
  expect(result).toMatchObject({ text: "e", finishReason: "eos", usage: { guessed: 3, accepted: 2 } });
  expect(await model.generate("a", { speculate: "draft" })).toMatchObject({
    text: "bcde",
    finishReason: "eos",
  });
  model.dispose();
});

test("a character that spans tokens is held back until it is whole, also across calls", async () => {
  const model = await load(tinyModel("gpt2"), { cache: false });
  const bytes = await model.tokenize("😀");
  expect(bytes.map((token) => [...token.bytes])).toEqual([[0xf0], [0x9f], [0x98], [0x80]]);
  expect(bytes[0]?.text).toBe("\ufffd");

  const [first, ...rest] = idsOf(bytes) as [number, ...number[]];
  const session = await model.createSession("Hi");
  const steps = await collect(session.stream({ maxTokens: 1, logitBias: { [first]: 1000 } }));
  for (const token of rest) steps.push(await session.step({ token }));
  expect(steps.map((step) => step.delta)).toEqual(["", "", "", "😀"]);

  const unfinished = idsOf(bytes).slice(0, 3);
  const [beam] = await model.beamSearch(unfinished, {
    maxTokens: 1,
    logitBias: { [rest[2] as number]: 1000 },
  });
  expect(beam?.text).toBe("😀");
  model.dispose();
});

test("a SentencePiece vocabulary loses no space in a stream", async () => {
  const model = await load(tinyModel("gemma3"), { cache: false });
  const { prompt } = expectedOf("gemma3");
  const text = " the keeper  climbed the stairs ";
  const { steps } = await model.score(prompt, text);
  expect(steps.map((step) => step.delta).join("")).toBe(text);
  model.dispose();
});
