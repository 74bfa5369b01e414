import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { load, loadTokenizer, type Model, type Scored } from "nextword";
import { beforeAll, describe, expect, test } from "vitest";
import { compareAlong, errorOf } from "../bench/recording-accuracy.mjs";
import { runCli, start } from "../support/cli.ts";
import { examples } from "../support/docs.ts";
import {
  LETS_CACHE,
  LLAMA_EXPECTED,
  LLAMA_GGUF_PATH,
  sha256,
  startModelHost,
  temporaryFolder,
} from "../support/model-host.ts";
import { ROOT } from "../support/paths.ts";
import { realGguf } from "../support/real-models.ts";
import { record } from "../support/recording.ts";

const PROMPT = LLAMA_EXPECTED.prompt;
const OTHER = "The boats";
const DEPTH = 8;
const SAMPLING = { seed: 5, temperature: 1.5, topP: 0.99 };
const UNRECORDED = { code: "unrecorded" };

let file: Buffer<ArrayBuffer>;
let live: Model;
let played: Model;

beforeAll(async () => {
  const flags = `--precision f32 --depth ${DEPTH} --words 6 --max-size 40 --seed 5 -t 1.5 --top-p 0.99`;
  file = await record(LLAMA_GGUF_PATH, PROMPT, OTHER, "", ...flags.split(" "));
  live = await load(LLAMA_GGUF_PATH, { precision: "f32", threads: 1 });
  played = await load(new File([file], "tiny.nextword"), { threads: 1 });
  return () => {
    live.dispose();
    played.dispose();
  };
});

function idsOf({ steps }: Scored): number[] {
  return steps.map(({ id }) => id);
}

describe("a recording", () => {
  test("says what it is, and keeps to its size", () => {
    const { vocabSize, fingerprint, name, eosIds } = live.info;
    expect(played.info).toMatchObject({ architecture: "recording", name, eosIds, chat: false });
    expect(played.info.recording).toEqual({
      prompts: [PROMPT, OTHER, ""],
      seeds: [5],
      fingerprint,
      vocabSize,
    });
    expect(played.info.fingerprint).not.toBe(fingerprint);
    expect(live.info).not.toHaveProperty("recording");
    expect(file.length).toBeLessThanOrEqual(120_000);
    expect(file.length).toBeGreaterThan(100_000);
  });

  test("has the ids, logits and greedy text that transformers gives", async () => {
    using session = await played.createSession(PROMPT);
    expect(session.tokens.map(({ id }) => id)).toEqual(LLAMA_EXPECTED.promptIds);
    const [{ top, kept }] = (await session.inspect({ top: 150 })).stages;
    expect(kept).toBe(LLAMA_EXPECTED.lastLogits.length);
    for (const { id, logit } of top) expect(logit).toBeCloseTo(LLAMA_EXPECTED.lastLogits[id], 3);
    const greedy = await played.generate(PROMPT, { temperature: 0 });
    expect(idsOf(greedy)).toEqual(LLAMA_EXPECTED.greedy.ids.slice(0, DEPTH));
    expect(greedy.finishReason).toBe("unrecorded");
  });

  test.each([PROMPT, OTHER, ""])(
    "replays each beam search that it was made for, after %j",
    async (prompt) => {
      for (const numBeams of [1, 2, 3]) {
        const [ours, theirs] = await Promise.all(
          [played, live].map(async (model) =>
            (await model.beamSearch(prompt, { numBeams, maxTokens: DEPTH })).map(idsOf),
          ),
        );
        expect(ours).toEqual(theirs);
      }
    },
  );

  // After OTHER, one draw falls so near the edge of a range that rounding gives it to the next token.
  test.each([PROMPT, OTHER, ""])("holds the whole text that its seed draws, after %j", async (prompt) => {
    const sampled = await played.generate(prompt, { ...SAMPLING, maxTokens: DEPTH });
    expect(sampled.finishReason).toBe("length");
    const scored = await live.score(prompt, idsOf(sampled));
    const facts = ({ steps }: Scored): unknown[] => steps.map(({ bytes, rank }) => [bytes, rank]);
    expect(facts(sampled)).toEqual(facts(scored));
  });

  test("penalises the text's own tokens, however unlikely they are", async () => {
    const penalised = async (model: Model): Promise<{ own: number[]; best: number }> => {
      using session = await model.createSession(PROMPT);
      await session.step({ temperature: 0 });
      const before = await session.logits();
      const { stages } = await session.inspect({ repetitionPenalty: 1.5, top: model.info.vocabSize });
      const after = new Map(stages[1].top.map(({ id, logit }) => [id, logit]));
      const factorOf = (id: number): number => ((after.get(id) ?? 0) / before[id]) ** -Math.sign(before[id]);
      return { own: session.tokens.map(({ id }) => factorOf(id)), best: stages[1].top[0].probability };
    };
    const { own, best } = await penalised(played);
    expect(own).toEqual(own.map(() => expect.closeTo(1.5)));
    expect(best / (await penalised(live)).best).toBeCloseTo(1, 2);
  });

  test("gives a draw the model's own word or none, never another", async () => {
    using real = await live.createSession(OTHER);
    using session = await played.createSession(OTHER);
    await Promise.all([real, session].map((each) => each.step({ temperature: 0 })));
    const [{ top }] = (await real.inspect({ top: live.info.vocabSize })).stages;
    let unspelt = 0;
    for (const [rank, token] of top.slice(0, 60).entries()) {
      const { chosen } = await session.inspect({ draw: token.cumulative - token.probability / 2 });
      if (chosen.id < live.info.vocabSize)
        expect(chosen).toEqual({ id: token.id, text: token.text, bytes: token.bytes });
      else expect(chosen).toMatchObject({ id: live.info.vocabSize + rank, text: "" });
      unspelt += Number(chosen.text === "");
    }
    expect(unspelt).toBeGreaterThan(30);
  });

  test("ends a text at an unspelt token, and the session can go back", async () => {
    using session = await played.createSession(OTHER);
    const step = await session.step({ token: live.info.vocabSize + 300 });
    expect(step).toMatchObject({ rank: 300, text: "", delta: "", finishReason: "unrecorded" });
    await expect(session.inspect()).rejects.toMatchObject(UNRECORDED);
    await expect(session.step()).rejects.toMatchObject(UNRECORDED);
    await session.rewind();
    expect(await session.step({ temperature: 0 })).toMatchObject({ rank: 0 });
  });

  test("makes up no figure for what it does not hold", async () => {
    const greedy = await live.generate(PROMPT, { temperature: 0, maxTokens: DEPTH + 1, ignoreEos: true });
    const held = idsOf(greedy).slice(0, DEPTH);
    expect((await played.score(PROMPT, held)).logprob).toBeCloseTo(
      (await live.score(PROMPT, held)).logprob,
      2,
    );
    for (const call of [
      () => played.generate("Another prompt"),
      () => played.createSession("日本"),
      () => played.score(PROMPT, idsOf(greedy)),
      () => played.score(OTHER, " and then a long way on"),
      () => played.beamSearch(PROMPT, { maxTokens: DEPTH + 1, lengthPenalty: 2 }),
    ]) {
      await expect(call()).rejects.toMatchObject(UNRECORDED);
    }
    using real = await live.createSession(OTHER);
    const [{ top }] = (await real.inspect({ top: 300 })).stages;
    await expect(played.score(OTHER, [top[299].id])).rejects.toMatchObject(UNRECORDED);
  });
});

describe("a recording's file", () => {
  /** A file whose checksum is right, around any header. */
  function sealed(header: string, body: Uint8Array = file.subarray(file.indexOf("\n") + 1)): Blob {
    const content = Buffer.concat([Buffer.from(`${header}\n`), body]);
    return new Blob([Uint8Array.of(0x8d), `nextword${sha256(content).slice(0, 16)}`, content]);
  }
  const header = (): object => JSON.parse(String(file.subarray(25, file.indexOf("\n"))));

  test("loads from a path, from the cache, and from a URL with one request", async () => {
    const path = join(temporaryFolder(), "any name");
    writeFileSync(path, file);
    const host = await startModelHost({ "/a.nextword": file }, LETS_CACHE);
    const url = `${host.url}/a.nextword`;
    for (const source of [path, url, url, sealed(JSON.stringify(header()))]) {
      using model = await load(source, { threads: 1 });
      expect(model.info.fingerprint).toBe(played.info.fingerprint);
    }
    expect(host.requests.map((request) => request.path)).toEqual(["/a.nextword"]);
    await expect(loadTokenizer(path)).rejects.toThrow("a recording");
  });

  test("gets bad-model if any byte is changed, or if it is cut off", async () => {
    const place = fc.oneof(fc.nat(40), fc.nat(file.length - 1));
    const changed = fc
      .tuple(place, fc.integer({ min: 1, max: 255 }))
      .map(([at, bits]) => file.with(at, file[at] ^ bits));
    const cut = place.map((at) => file.subarray(0, at));
    const refused = fc.asyncProperty(fc.oneof(changed, cut), async (bytes) => {
      await expect(load(new Blob([bytes]), { threads: 1 })).rejects.toMatchObject({ code: "bad-model" });
    });
    await fc.assert(refused, { seed: 1, numRuns: 12, endOnFailure: true });
  });

  test("is checked behind its checksum too, and a later version is named", async () => {
    const loading = (blob: Blob): Promise<Model> => load(blob, { threads: 1 });
    for (const blob of [
      sealed("{"),
      sealed("null"),
      sealed(JSON.stringify({ ...header(), prompts: [1] })),
      sealed(JSON.stringify({ ...header(), seeds: [-1] })),
      sealed(JSON.stringify({ ...header(), seeds: 1 })),
      sealed(JSON.stringify(header()), Uint8Array.of(5, 200)),
    ]) {
      await expect(loading(blob)).rejects.toMatchObject({ code: "bad-model" });
    }
    await expect(loading(sealed('{"version":"1"}'))).rejects.toThrow('without quotes, not "1"');
    await expect(loading(sealed('{"version":2}'))).rejects.toMatchObject({
      code: "unsupported",
      message: expect.stringContaining("version 2"),
    });
  });
});

describe("nextword record", () => {
  test.each([
    [["-o", "a.nextword"], "prompts"],
    [["x"], "-o FILE"],
    [["x", "-o", "model.gguf"], ".nextword"],
    [["x", "-o", "a.nextword", "--depth", "0"], "--depth"],
    [["x", "-o", "a.nextword", "--top-p", "2"], "--top-p"],
    [["x", "-o", "a.nextword", "--seed", "1", "--top-p", "2"], "--top-p"],
    [["x", "-o", "a.nextword", "--max-size", "1"], "--max-size"],
  ])("refuses %j, and writes nothing", async (args, cause) => {
    const folder = temporaryFolder();
    const placed = args.map((arg) => (/\.[a-z]+$/.test(arg) ? join(folder, arg) : arg));
    const run = await runCli("record", "-m", LLAMA_GGUF_PATH, ...placed);
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
    expect(readdirSync(folder)).toEqual([]);
  });

  test("says when the searches do not fit, and still keeps to the size", async () => {
    const output = join(temporaryFolder(), "new/a.nextword");
    const run = await runCli("record", OTHER, "-m", LLAMA_GGUF_PATH, "--max-size", "10", "-q", "-o", output);
    expect(run).toMatchObject({ code: 0, stderr: expect.stringContaining("Only part") });
    expect(readFileSync(output).length).toBeLessThanOrEqual(10_000);
  });
});

test("the manual's example runs", async () => {
  const path = join(temporaryFolder(), "cat.nextword");
  writeFileSync(path, file);
  const script = examples("docs/elements.md", "js").join("").replace('"cat.nextword"', JSON.stringify(path));
  const { stdout } = await start(process.execPath, ["--input-type=module", "-e", script], ROOT).ended;
  expect(stdout).toMatch(/ unrecorded\n$/);
});

test("a site whose starter or model is unfit is not written", async () => {
  const recording = join(temporaryFolder(), "a.nextword");
  writeFileSync(recording, file);
  for (const [model, starter, cause] of [
    [LLAMA_GGUF_PATH, LLAMA_GGUF_PATH, "same as --model"],
    [recording, LLAMA_GGUF_PATH, "not a recording"],
  ]) {
    const folder = temporaryFolder();
    const run = await runCli("site", folder, "--model", model, "--starter", starter);
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
    expect(readdirSync(folder, { recursive: true }).filter((name) => name !== "models")).toEqual([]);
  }
});

test("with default flags, the default model's recording is small and keeps the tail", async ({ skip }) => {
  const path = (await realGguf()) ?? skip();
  const prompt = "The cat sat on the";
  const bytes = await record(path, prompt);
  expect(bytes.length).toBeLessThanOrEqual(200_000);
  using model = await load(path, { threads: 1 });
  using recording = await load(new Blob([bytes]), { threads: 1 });
  const { counts, chances } = await compareAlong(model, recording, prompt, 8);
  expect(counts.filter((pair) => errorOf(pair) > 0.02)).toEqual([]);
  expect(chances.filter((pair) => errorOf(pair) > 0.01)).toEqual([]);
  expect(Math.max(...counts.map((pair) => pair.played))).toBeGreaterThan(10_000);
});
