// What is kept in which order, and the budget, are tested in tests/cpp/decoding/prefix_cache_test.cc.
import { load, type Model } from "nextword";
import { expect, test } from "vitest";
import { loadForTest } from "../support/chat-models.ts";
import { collect } from "../support/streams.ts";
import { tinyModel } from "../support/tiny-models.ts";

function seeded(seed: number): (limit: number) => number {
  let state = seed;
  return (limit) => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
}

function text(length: number, seed: number): number[] {
  const below = seeded(seed + 1000);
  return Array.from({ length }, () => 3 + below(200));
}

type Call = (model: Model) => Promise<unknown>;

/** Calls of every kind, on prompts that share their starts in many ways. Usage tells of the cache, so it is left out. */
function callsOf(count: number): Call[] {
  const below = seeded(7);
  const kinds: ((prompt: number[], seed: number) => Call)[] = [
    (prompt, seed) => async (model) => (await model.generate(prompt, { seed, maxTokens: 4 })).steps,
    (prompt, seed) => async (model) =>
      (await collect(model.stream(prompt, { seed, maxTokens: 4, speculate: "lookup" }))).map(
        ({ usage: _, ...step }) => step,
      ),
    (prompt, seed) => (model) => model.score(prompt, text(5, seed)),
    (prompt) => (model) => model.choose(prompt, [" the sea", " the light", " a"]),
    (prompt) => async (model) =>
      (await model.beamSearch(prompt, { maxTokens: 3, numBeams: 2 })).map(({ steps }) => steps),
    (prompt) => async (model) =>
      model.complete(await model.detokenize(prompt.slice(0, 12)), { maxTokens: 2 }),
    (prompt, seed) => async (model) => {
      using session = await model.createSession(prompt, { seed });
      using fork = await session.fork();
      await fork.rewind(seed % prompt.length);
      return [await fork.step(), await session.internals({ position: seed % prompt.length, top: 1 })];
    },
  ];
  return Array.from({ length: count }, (_, i) =>
    kinds[i % kinds.length]([...text(1 + below(70), below(3)), ...text(below(20), 3 + below(4))], i),
  );
}

test("in thousands of mixed calls, each gives what it does alone on a fresh model, and memory stays flat", async () => {
  const calls = callsOf(28);
  const expected: string[] = [];
  for (const call of calls) {
    using fresh = await load(tinyModel("llama"), { threads: 1 });
    expected.push(JSON.stringify(await call(fresh)));
  }

  // The capacity stands in for the budget, which so small a model would never reach.
  const model = await loadForTest(tinyModel("llama"), { kvCapacity: 512 });
  const below = seeded(11);
  const memory: number[] = [];
  for (let round = 0; round < 500; round++) {
    const picked = [below(calls.length), below(calls.length), below(calls.length)];
    const stranger = model.generate(text(1 + below(40), 100 + round), { maxTokens: 1 });
    const results = await Promise.all(picked.map((index) => calls[index](model)));
    for (const [i, index] of picked.entries())
      expect(JSON.stringify(results[i]) === expected[index], `call ${index} in round ${round}`).toBe(true);
    await stranger;
    memory.push(await model.memoryBytes());
  }
  expect(memory.at(-1)).toBeLessThanOrEqual(memory[100] + 2 ** 21);
});

test("long texts that take turns beside other calls read only their new tokens", async () => {
  using model = await load({ table: { "": { a: 1 } } });
  const chats = ["x", "y", "z"].map((letter) => letter.repeat(2000));
  for (let turn = 0; turn < 9; turn++) {
    chats[turn % 3] += "bbbbb";
    const { usage } = await model.generate(chats[turn % 3], { maxTokens: 1 });
    expect(usage.promptTokens - usage.cachedTokens).toBe(turn < 3 ? 2005 : 5);
    await model.complete(`Draft ${turn}`);
    await Promise.all(["one", "two"].map((label) => model.score(`Label: ${label}`, `text ${turn}`)));
  }
});

test("thousands of sessions that are made at once all become ready", async () => {
  using model = await load({ table: { "0": { even: 1 }, "1": { odd: 1 } } });
  const sessions = await Promise.all(
    Array.from({ length: 1500 }, (_, i) => model.createSession(i.toString(2))),
  );
  const steps = await Promise.all(sessions.map((session) => session.step()));
  expect(steps.map(({ text }) => text)).toEqual(sessions.map((_, i) => (i % 2 ? "odd" : "even")));
});
