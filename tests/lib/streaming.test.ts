import { type Generating, load, type Model } from "nextword";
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

test("nothing follows an end token in the middle of the guesses", async () => {
  const table = { a: { b: 1 }, b: { c: 1 }, c: { d: 1 }, d: { e: 1 } };
  const model = await load({ table }, { draft: { table } });
  const [end] = model.info.eosIds as [number];
  const [b, c, d, e] = [0, 1, 2, 3];
  const result = await model.generate([b, c, d, e, end, b, c, d], { speculate: "lookup" });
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
