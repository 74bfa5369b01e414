// How long messages wait for passes. The engine and the clock are stand-ins, so nothing here is timed.
import { afterEach, expect, test, vi } from "vitest";
import type { Engine, Generation } from "#core";
import { markRead, watchInbox } from "../../web/lib/worker/inbox.ts";
import { Scheduler } from "../../web/lib/worker/scheduler.ts";

const turns = vi.hoisted(() => [] as number[][]);
vi.mock("../../web/lib/platform.ts", () => ({
  nextTurn: () => new Promise(setImmediate).then(() => void turns.push([])),
}));
afterEach(() => vi.restoreAllMocks());

/** For each turn of the event loop, how many texts its pass read, and then how many passes each text in a hurry took. */
async function turnsOf(lengths: number[], passMs: number) {
  turns.length = 0;
  let now = 0;
  vi.spyOn(performance, "now").mockImplementation(() => now);
  const waiting = new Set<{ ready: boolean }>();
  const engine = {
    busy: () => waiting.size > 0,
    runPass() {
      const texts = waiting.size;
      for (const text of waiting) text.ready = true;
      waiting.clear();
      now += passMs;
      turns.at(-1)?.push(texts);
      return texts;
    },
  };
  const scheduler = new Scheduler([engine as unknown as Engine]);
  function generate(left: number) {
    const job = {
      ready: false,
      done: () => left === 0,
      prepare() {
        if (!job.ready) waiting.add(job);
        return job.ready;
      },
      advance() {
        job.ready = false;
        return left--;
      },
      advanceAlone(_budget: number, mayRunPass: () => boolean) {
        const steps = [];
        for (; left > 0 && mayRunPass(); now += passMs) steps.push(left--);
        turns.at(-1)?.push(steps.length);
        return steps;
      },
      delete() {},
    };
    const hurry = () => scheduler.hurry(job as unknown as Generation) as unknown as number[];
    return scheduler.run(job, { signal: new AbortController().signal, hurry }, (_, steps) => steps);
  }
  return { steps: await Promise.all(lengths.map(generate)), turns };
}

test("a text in a hurry gets what its first pass has left of 32 ms, and then lets messages in", async () => {
  expect(await turnsOf([6], 12)).toEqual({
    steps: [[6, 5, 4, 3, 2, 1]],
    turns: [
      [1, 2],
      [1, 2],
    ],
  });
  expect((await turnsOf([2], 40)).turns).toEqual([
    [1, 0],
    [1, 0],
  ]);
});

test("a text hurries only while no request waits", async () => {
  watchInbox(Int32Array.of(1));
  expect((await turnsOf([2], 1)).turns).toEqual([
    [1, 0],
    [1, 0],
  ]);
  markRead();
  expect((await turnsOf([2], 1)).turns).toEqual([[1, 1]]);
});

/** Streams whose callers ask for each step in a message of its own, starting `gap` messages apart. */
async function streamPasses(count: number, gap: number) {
  turns.length = 0;
  const passes: number[] = [];
  const waiting = new Set<{ ready: boolean }>();
  const engine = {
    busy: () => waiting.size > 0,
    runPass() {
      const texts = waiting.size;
      for (const text of waiting) text.ready = true;
      waiting.clear();
      passes.push(texts);
      return texts;
    },
  };
  const scheduler = new Scheduler([engine as unknown as Engine]);
  async function stream(_: unknown, index: number) {
    const text = { ready: false };
    for (let i = 0; i < index * gap; i++) await new Promise(setImmediate);
    for (let step = 0; step < 20; step++) {
      await scheduler.until(() => text.ready || !waiting.add(text), new AbortController().signal);
      text.ready = false;
      waiting.add(text);
      scheduler.goOn(text);
      await new Promise(setImmediate);
    }
  }
  await Promise.all(Array.from({ length: count }, stream));
  return passes;
}

test("a lone stream needs no turns beside its own messages, once it is under way", async () => {
  expect(await streamPasses(1, 0)).toHaveLength(21);
  expect(turns).toHaveLength(2);
});

test.for([0, 1, 2, 3, 4, 5])(
  "a stream that starts %i messages after another shares its passes",
  async (gap) => {
    const passes = await streamPasses(2, gap);
    expect(passes.filter((texts) => texts === 2).length).toBeGreaterThanOrEqual(19 - gap);
  },
);

test.for([
  ["waits for an answer that is on its way", 2, [2]],
  ["does not wait for one that hangs", 1000, [1, 1]],
] as const)("a pass %s", async ([, answerMs, expected]) => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const passes: number[] = [];
  const waiting = new Set<string>();
  const read = new Set<string>();
  const engine = {
    busy: () => waiting.size > 0,
    runPass() {
      passes.push(waiting.size);
      for (const text of waiting) read.add(text);
      waiting.clear();
      return 1;
    },
  };
  const scheduler = new Scheduler([engine as unknown as Engine]);
  const step = (text: string) =>
    scheduler.until(() => read.has(text) || !waiting.add(text), new AbortController().signal);
  const answer = new Promise((resolve) => setTimeout(resolve, answerMs));
  scheduler.expect(answer);
  const both = Promise.all([step("plain"), answer.then(() => step("hooked"))]);
  while (read.size < 2) await new Promise(setImmediate).then(() => vi.advanceTimersByTime(1));
  await both;
  vi.useRealTimers();
  expect(passes).toEqual(expected);
});
