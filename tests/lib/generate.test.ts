import { Worker } from "node:worker_threads";
import { type Generating, load, type Model, NextwordError } from "nextword";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { collect, idsOf, stepsOf } from "../support/streams.ts";
import { expectedOf, tinyModel } from "../support/tiny-models.ts";

const { prompt, promptIds } = expectedOf("llama");
const loadTiny = (options = {}) => load(tinyModel("llama"), { cache: false, threads: 2, ...options });
let model: Model;

beforeAll(async () => {
  model = await loadTiny();
});
afterAll(() => model.dispose());

describe.each<[string, Generating]>([
  ["greedy", { temperature: 0 }],
  ["sampled", { temperature: 0.6, topP: 0.9, repetitionPenalty: 1.05, seed: 11 }],
])("a %s text has the same steps", (_, sampling) => {
  // The bias keeps to three tokens, so that the text repeats itself and lookups hit now and then.
  const options = { ...sampling, maxTokens: 120, logitBias: { 40: 30, 41: 30, 42: 30 } };

  test("cold, warm, streamed, and in a batch with others", async () => {
    const fresh = await loadTiny();
    const cold = await fresh.generate(prompt, options);
    const warm = await fresh.generate(prompt, options);
    expect([cold.usage.cachedTokens, warm.usage.cachedTokens]).toEqual([0, promptIds.length - 1]);
    expect(warm.steps).toEqual(cold.steps);
    expect(await stepsOf(fresh.stream(prompt, options))).toEqual(cold.steps);

    const others = [3, 50, 200].map((length) =>
      fresh.generate(Array(length).fill(length), { maxTokens: 40 }),
    );
    const [batched] = await Promise.all([fresh.generate(prompt, options), ...others]);
    expect(batched.steps).toEqual(cold.steps);
    fresh.dispose();
  });

  test("when calls must take turns with the KV pages", async () => {
    const tight = await loadTiny({ kvCapacity: 256 });
    const prompts = [1, 2, 3, 4, 5].map((id) => [id, ...promptIds]);
    const together = await Promise.all(prompts.map((each) => tight.generate(each, options)));
    for (const [index, each] of prompts.entries()) {
      expect(together[index]?.steps).toEqual((await model.generate(each, options)).steps);
    }
    tight.dispose();
  });

  test.each(["lookup", "draft"] as const)("with %s speculation", async (speculate) => {
    // The draft is the same model at another precision: often right, but not always.
    const drafted = await load(`${tinyModel("llama")}/model-f32.gguf`, {
      draft: tinyModel("llama"),
      quantize: "q4_0",
      cache: false,
    });
    const plain = await drafted.generate(prompt, { ...options, speculate: false });
    const { steps, usage } = await drafted.generate(prompt, { ...options, speculate });
    expect(steps).toEqual(plain.steps);
    expect(plain.usage.guessed).toBe(0);
    expect(usage.accepted).toBeGreaterThan(0);
    expect(usage.guessed).toBeGreaterThan(usage.accepted);
    drafted.dispose();
  });
});

test("the reported seed reproduces a run that had none, and greedy reports none", async () => {
  const first = await model.generate(prompt, { maxTokens: 12 });
  expect((await model.generate(prompt, { maxTokens: 12, seed: first.seed })).steps).toEqual(first.steps);
  expect(await model.generate(prompt, { maxTokens: 1, temperature: 0 })).not.toHaveProperty("seed");
});

test("score gives the figures of the steps that generated a text", async () => {
  const { steps, logprob } = await model.generate(prompt, { maxTokens: 50, seed: 5, ignoreEos: true });
  const scored = await model.score(prompt, idsOf(steps));
  expect(scored.logprob).toBe(logprob);
  expect(scored.steps.map((step) => step.rank)).toEqual(steps.map((step) => step.rank));
  expect(await model.score(prompt, "")).toEqual({ text: "", steps: [], logprob: 0 });
});

test.each(["", "\ud800", "a\0b", "a\r\nb", "\ufeffa", "<|endoftext|>"])(
  "the prompt %j has a defined result",
  async (text) => {
    const session = await model.createSession(text);
    const spelled = await model.detokenize(idsOf(session.tokens));
    expect(spelled).toBe(text === "" ? "<|endoftext|>" : text.replace("\ud800", "\ufffd"));
    expect(idsOf(session.tokens).includes(0)).toBe(text === "");
    expect((await model.generate(text, { maxTokens: 2, ignoreEos: true })).steps).toHaveLength(2);
  },
);

describe("limits", () => {
  test("a prompt longer than the context is refused with both counts", async () => {
    await expect(model.generate(Array(300).fill(1))).rejects.toMatchObject({
      code: "context-full",
      message: "The text needs 300 tokens, but the context holds 256.",
    });
    await expect(model.score(Array(250).fill(1), Array(7).fill(1))).rejects.toMatchObject({
      code: "context-full",
    });
  });

  test("generation, speculation and beams end at the context's end", async () => {
    const long = Array(250).fill(40);
    const logitBias = { 40: 100 };
    const results = [
      await model.generate(long, { logitBias }),
      await model.generate(long, { logitBias, speculate: "lookup" }),
      ...(await model.beamSearch(long, { logitBias, numBeams: 1 })),
    ];
    expect(results.map((result) => [result.finishReason, result.steps.length])).toEqual(
      Array(3).fill(["context-full", 6]),
    );
  });

  test("no tokens is a result too", async () => {
    expect(await model.generate(prompt, { maxTokens: 0 })).toMatchObject({
      text: "",
      finishReason: "length",
    });
  });
});

describe("an abort", () => {
  test("rejects with its reason when idle, in prefill and in decode, and harms no other call", async () => {
    const options = { maxTokens: 30, seed: 2, ignoreEos: true };
    const expected = (await model.generate(prompt, options)).steps;
    await expect(model.generate(prompt, { signal: AbortSignal.abort("early") })).rejects.toBe("early");

    const controller = new AbortController();
    const { signal } = controller;
    const bystander = model.generate(prompt, options);
    const outcomes = Promise.allSettled([
      model.beamSearch(prompt, { signal, numBeams: 16, maxTokens: 200, logitBias: { 0: -Infinity } }),
      model.generate(prompt, { signal, maxTokens: 200, ignoreEos: true }),
      (async () => {
        for await (const _ of model.stream(prompt, { signal, ignoreEos: true })) {
          const prefill = model.generate(Array(200).fill(77), { signal });
          for (let turns = 0; turns < 20; turns++) await Promise.resolve();
          controller.abort("late");
          await prefill;
        }
      })(),
    ]);
    expect(await outcomes).toEqual(Array(3).fill({ status: "rejected", reason: "late" }));
    expect((await bystander).steps).toEqual(expected);
    expect((await model.generate(prompt, options)).steps).toEqual(expected);
  });

  test("comes from a callback that throws", async () => {
    const failure = new Error("from onStep");
    const onStep = () => {
      throw failure;
    };
    await expect(model.beamSearch(prompt, { onStep })).rejects.toBe(failure);
  });
});

test.each<[object, RegExp]>([
  [{ top_p: 0.9 }, /Unknown option "top_p"\. Did you mean "topP"\?/],
  [{ max_new_tokens: 5 }, /Did you mean "maxTokens"/],
  [{ temprature: 1 }, /Did you mean "temperature"/],
  [{ numBeams: 2 }, /Unknown option "numBeams"\. This call takes/],
  [{ constructor: 2 }, /Unknown option "constructor"/],
  [{ temperature: Number.NaN }, /temperature/],
  [{ temperature: "0.7" }, /temperature must be a number, not "0.7"/],
  [{ temperature: -1 }, /temperature/],
  [{ topK: 1.5 }, /topK/],
  [{ topP: null }, /topP/],
  [{ topP: 2 }, /topP/],
  [{ maxTokens: -1 }, /maxTokens/],
  [{ seed: 2 ** 32 }, /seed/],
  [{ stop: "." }, /stop must be an array/],
  [{ stop: [""] }, /stop\[0\]/],
  [{ order: ["top_p"] }, /order\[0\]/],
  [{ logitBias: { 389: 1 } }, /logitBias/],
  [{ logitBias: { cat: 1 } }, /logitBias/],
  [{ logitBias: new Map([[1, 1]]) }, /logitBias/],
  [{ logitBias: { ...Array(389).fill(-Infinity) } }, /logitBias/],
  [{ speculate: "draft" }, /draft option/],
  [{ templateVariables: {} }, /templateVariables/],
])("bad option %# is refused by name", async (options, message) => {
  for (const call of [() => model.generate(prompt, options), () => collect(model.stream(prompt, options))]) {
    const error = await call().catch((reason) => reason);
    expect(error).toBeInstanceOf(NextwordError);
    expect(error).toMatchObject({ code: "invalid-argument", message: expect.stringMatching(message) });
  }
});

test.each([undefined, 5, [], [1.5], [-1], [389], ["a"]].map((bad) => [bad]))(
  "the prompt %j is refused",
  async (bad) => {
    await expect(model.generate(bad as never)).rejects.toMatchObject({ code: "invalid-argument" });
  },
);

test("options may be a framework's proxies", async () => {
  const stop = new Proxy(["zzz"], {});
  expect((await model.generate(new Proxy([1, 2], {}), { stop, maxTokens: 1 })).steps).toHaveLength(1);
});

test("a draft with another vocabulary is refused", async () => {
  await expect(loadTiny({ draft: tinyModel("gpt2") })).rejects.toThrow(/371 tokens where the model has 389/);
});

test("a disposed model rejects running and later calls", async () => {
  const doomed = await loadTiny();
  const session = await doomed.createSession(prompt);
  const running = doomed.generate(prompt);
  doomed.dispose();
  const outcomes = await Promise.allSettled([running, doomed.tokenize("a"), session.step()]);
  expect(outcomes).toMatchObject(Array(3).fill({ reason: { code: "disposed" } }));
});

test("the count of unread requests returns to none, or no text would hurry again", async () => {
  using posted = vi.spyOn(Worker.prototype, "postMessage");
  using own = await loadTiny();
  const [{ unread }] = posted.mock.calls[0];
  const answers = Array.from({ length: 50 }, () => own.generate(prompt, { maxTokens: 2 }));
  await Promise.all([...answers, collect(own.stream(prompt, { maxTokens: 5 }))]);
  await own.memoryBytes();
  expect(unread).toEqual(Int32Array.of(0));
});

describe("a stream that the worker has got ahead of", () => {
  const options = { seed: 1, maxTokens: 60, ignoreEos: true };

  test.for(["abort", "dispose"])("gives no further step after %s", async (way) => {
    using own = await loadTiny();
    const controller = new AbortController();
    const steps = own.stream(prompt, { ...options, signal: controller.signal })[Symbol.asyncIterator]();
    for (let step = 0; step < 3; step++) await steps.next();
    if (way === "abort") controller.abort();
    else own.dispose();
    await expect(steps.next()).rejects.toMatchObject(
      way === "abort" ? { name: "AbortError" } : { code: "disposed" },
    );
  });

  test("is never one with long lists of likely tokens, whose steps travel alone", async () => {
    using posted = vi.spyOn(Worker.prototype, "postMessage");
    await collect(model.stream(prompt, { ...options, topLogprobs: 1e6 }));
    const requests = posted.mock.calls.filter(([{ method }]) => method === "nextSteps");
    expect(requests).toHaveLength(options.maxTokens);
  });

  test("is never a session's own, which holds only the steps that were read", async () => {
    using session = await model.createSession(prompt);
    const read = [];
    for await (const step of session.stream(options)) if (read.push(step.id) === 3) break;
    const whole = idsOf((await model.generate(prompt, options)).steps);
    expect([...read, (await session.step({ seed: 1 })).id]).toEqual(whole.slice(0, 4));
  });
});
