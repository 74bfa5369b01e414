// A constraint in each way of decoding. What matches what is tested in constraint/.
import { Ajv } from "ajv";
import { type Constraint, load, type Model } from "nextword";
import { afterAll, beforeAll, describe, expect, expectTypeOf, test } from "vitest";
import { z } from "zod";
import { collect, idsOf, stepsOf } from "../support/streams.ts";
import { tinyModel } from "../support/tiny-models.ts";

const ORDER = {
  type: "object",
  properties: {
    customer_name: { type: "string" },
    quantity: { type: "integer", minimum: 1, maximum: 50 },
    tags: { type: "array", items: { enum: ["gift", "größe", "😀"] }, minItems: 1 },
  },
  required: ["customer_name", "quantity", "tags"],
  additionalProperties: false,
};
const isOrder = new Ajv().compile(ORDER);
const constraint = { jsonSchema: ORDER };
const prompt = "The keeper wrote";

describe.each(["llama", "gemma3"])("with random weights: %s", (name) => {
  let model: Model;
  beforeAll(async () => {
    model = await load(tinyModel(name), { cache: false, threads: 1, draft: tinyModel(name) });
  });
  afterAll(() => model.dispose());

  test("every text validates, under tight limits too, and a seed replays in any batch", async () => {
    const calls = [48, 50, 55, 64, 90].flatMap((maxTokens) =>
      [1, 2, 3].map((seed) => ({ constraint, maxTokens, seed })),
    );
    const results = await Promise.all(calls.map((options) => model.generate(prompt, options)));
    for (const [i, { text, value, steps }] of results.entries()) {
      expect(isOrder(JSON.parse(text)), text).toBe(true);
      expect(value).toEqual(JSON.parse(text));
      expect(steps.length).toBeLessThanOrEqual(calls[i].maxTokens);
    }
    expect(results.map(({ finishReason }) => finishReason)).toContain("length");
    expect(await stepsOf(model.stream(prompt, calls[7]))).toEqual(results[7].steps);
  });

  test.each(["lookup", "draft"] as const)("guesses by %s change no step", async (speculate) => {
    const options = { constraint: { regex: /(the (sea|keeper) ){12}[a-z]{9}/ }, seed: 5, maxTokens: 150 };
    const guessed = await model.generate(prompt, { ...options, speculate });
    expect(guessed.steps).toEqual((await model.generate(prompt, { ...options, speculate: false })).steps);
    expect(guessed.usage.accepted).toBeGreaterThan(0);
  });

  test("every beam validates", async () => {
    const beams = await model.beamSearch(prompt, { constraint, numBeams: 3, maxTokens: 52 });
    expect(beams.length).toBeGreaterThan(1);
    expect(beams.filter(({ value }) => !isOrder(value))).toEqual([]);
  });

  test("beams give each text once, and a pattern in a string means whole characters", async () => {
    const beams = await model.beamSearch(prompt, {
      constraint: { choices: ["the", "then", "e"] },
      numBeams: 8,
    });
    expect(beams.map(({ text }) => text).sort()).toEqual(["e", "the", "then"]);
    expect((await model.generate(prompt, { constraint: { regex: "\\p{Lu}😀{2}" }, seed: 1 })).text).toMatch(
      /^\p{Lu}😀😀$/u,
    );
    expect((await model.generate(prompt, { constraint: { regex: "a\\-\\:" } })).text).toBe("a-:");
  });

  test("Zod's JSON Schema is taken as it was edited, and a string's patterns leave its object closed", async () => {
    const edited = z.toJSONSchema(z.object({ a: z.literal("x") }));
    delete edited.$schema;
    edited.properties = { a: { const: "y" } };
    expect((await model.generate(prompt, { constraint: { jsonSchema: edited } })).value).toEqual({ a: "y" });

    const jsonSchema = z.object({
      id: z
        .string()
        .startsWith("B")
        .regex(/^\w{3}$/),
    });
    using session = await model.createSession(prompt, { constraint: { jsonSchema } });
    await session.append('{"id": "BEG"');
    await expect(session.append(",")).rejects.toThrow(/No match/);
  });

  test("the context's end closes the text, and inspect predicts each step there", async () => {
    const ids = Array(model.info.contextLength - 52).fill(40);
    const result = await model.generate(ids, { constraint, seed: 1 });
    expect([isOrder(result.value), result.finishReason]).toEqual([true, "context-full"]);

    using session = await model.createSession(ids, { constraint, seed: 1 });
    for (const { id } of result.steps) {
      expect([(await session.inspect()).chosen.id, (await session.step()).id]).toEqual([id, id]);
    }
  });

  test("dictated text takes its usual tokens, and is read along with the token before it", async () => {
    const dictated = " the keeper climbed the stairs and";
    const result = await model.generate(prompt, { constraint: { regex: `[xy]${dictated}` }, seed: 1 });
    const { steps } = await model.score(prompt, dictated);
    expect(idsOf(result.steps).slice(1, -1)).toEqual(idsOf(steps));
    expect(result.usage.accepted).toBeGreaterThanOrEqual(steps.length - 1);
    const spaced = await model.generate(prompt, { constraint: { regex: "([a-z]{2} ){6}[a-z]" }, seed: 1 });
    expect(spaced.usage.guessed).toBe(0);
  });

  test("a Zod schema gives a typed value, with its defaults and transforms and no other properties", async () => {
    const jsonSchema = z.object({
      size: z.enum(["s", "xl"]).transform((size) => size.length),
      unit: z.literal("cm").default("cm"),
    });
    const { value, text } = await model.generate(prompt, { constraint: { jsonSchema }, seed: 2 });
    expectTypeOf(value).toEqualTypeOf<{ size: number; unit: "cm" }>();
    expect(value).toEqual({ size: JSON.parse(text).size.length, unit: "cm" });
    expect(text).toMatch(/^\{"size": ?"(s|xl)"(, ?"unit": ?"cm")?\}$/);

    const refined = { jsonSchema: z.literal(7).refine((n) => n !== 7, "unlucky") };
    await expect(model.generate(prompt, { constraint: refined })).rejects.toThrow(/7 fails it: unlucky/);
  });
});

describe("with a table", () => {
  let model: Model;
  beforeAll(async () => {
    model = await load({ table: { "": { a: 5, b: 3, c: 1, "": 1 } } }, { contextLength: 20 });
  });
  afterAll(() => model.dispose());

  test("inspect shows the constraint first, with the share that it kept", async () => {
    using session = await model.createSession("a", { constraint: { regex: "[bc]+" } });
    const { stages, probabilities } = await session.inspect({ topK: 5, top: 1 });
    expect(stages.map(({ name }) => name)).toEqual(["model", "constraint", "topK"]);
    expect(stages[1].keptMass).toBeCloseTo(0.4, 6);
    expect(stages[1].top.map(({ text, kept }) => [text, kept])).toEqual([
      ["a", false],
      ["b", true],
    ]);
    expect([...probabilities.slice(0, 4)]).toEqual([0, 0.75, 0.25, 0].map((p) => expect.closeTo(p, 6)));
    expect((await session.logits())[0]).toBeCloseTo(Math.log(0.5), 6);
  });

  test("a session's constraint follows forks and rewinds, and refuses what cannot match", async () => {
    const chancesOf = async (session: Awaited<ReturnType<Model["createSession"]>>) =>
      [...(await session.inspect()).probabilities.slice(0, 4)].map(Math.ceil).join("");
    using session = await model.createSession("aa", { constraint: { choices: ["bc", "ca", "c"] } });
    await session.append("c");
    using fork = await session.fork();
    await expect(session.append("ab")).rejects.toThrow('No match of the constraint goes on with "ab".');
    await expect(session.step({ token: 1 })).rejects.toMatchObject({ code: "invalid-argument" });
    expect([session.tokens.length, await chancesOf(session)]).toEqual([3, "1001"]);
    await session.rewind();
    await expect(session.step({ token: 3 })).rejects.toThrow(/No match/);
    expect([await chancesOf(session), await chancesOf(fork)]).toEqual(["0110", "1001"]);
    await fork.rewind(2);
    expect(await chancesOf(fork)).toBe("0110");
  });

  test("a limit changes no text that fits, and finishReason says when it did", async () => {
    const options = { constraint: { regex: "a{1,6}bb" }, temperature: 0 };
    const run = async (maxTokens: number) => {
      const { text, finishReason } = await model.generate("a", { ...options, maxTokens });
      const [beam] = await model.beamSearch("a", { constraint: options.constraint, numBeams: 1, maxTokens });
      expect(beam).toMatchObject({ text, finishReason });
      return `${text} ${finishReason}`;
    };
    expect(await Promise.all([9, 8, 7, 3].map(run))).toEqual([
      "aaaaaabb eos",
      "aaaaaabb eos",
      "aaaaabb length",
      "abb length",
    ]);
  });

  test("an earlier call's limit does not mark a later one's text as cut short", async () => {
    using session = await model.createSession("a", { constraint: { regex: "a{1,6}bb" } });
    for await (const { text } of session.stream({ temperature: 0, maxTokens: 3 })) if (text === "b") break;
    expect((await collect(session.stream())).at(-1)?.finishReason).toBe("eos");
  });

  test("noRepeatNgramSize yields where the constraint leaves only a repeat", async () => {
    const options = { constraint: { regex: "aaa[ab]" }, noRepeatNgramSize: 2 };
    expect((await model.generate("a", { ...options, temperature: 0 })).text).toBe("aaab");
    expect((await model.beamSearch("a", options)).map(({ text }) => text)).toEqual(["aaab"]);
  });

  test("a match that cannot fit is refused at the start", async () => {
    const constraint = { regex: "a{10}" };
    for (const call of ["generate", "beamSearch"] as const)
      await expect((model[call] as Model["generate"])("a", { constraint, maxTokens: 9 })).rejects.toThrow(
        /needs 10 tokens, but maxTokens leaves room for 9/,
      );
    await expect(model.createSession("a".repeat(11), { constraint })).rejects.toMatchObject({
      code: "context-full",
      details: { needed: 21, available: 20 },
    });
  });

  describe("the end of a constrained text", () => {
    // No word is likely to be followed by the end token, and " cat" has a second spelling.
    const goesOn = { ".": 999, "": 1 };
    const table = {
      a: { " cat": 44, " dog": 20, " giant": 10, " c": 6, " New": 15, " the": 5 },
      " c": { at: 1 },
      " cat": goesOn,
      " dog": goesOn,
      " giant": { " squid": 9, ".": 1 },
      " squid": { "": 1 },
      " New": { " York": 8, ".": 2 },
      " York": goesOn,
    };
    const choices = [" cat", " dog", " giant squid", " New", " New York"];
    const expected = { " cat": 0.44, " dog": 0.2, " New York": 0.12, " giant squid": 0.09, " New": 0.03 };
    const probabilities = (results: { text: string; logprob: number }[]) =>
      results.map(({ text, logprob }) => [text, Number(Math.exp(logprob).toFixed(5))]);

    test("costs nothing where it is forced, so beams agree with choose", async () => {
      using model = await load({ table });
      const done: number[] = [];
      const beams = await model.beamSearch("a", {
        constraint: { choices },
        numBeams: 6,
        onStep: (nodes) =>
          done.push(...nodes.flatMap(({ state, logprob }) => (state === "done" ? logprob : []))),
      });
      expect(probabilities(beams)).toEqual(Object.entries(expected));
      expect(probabilities(await model.choose("a", choices))).toEqual(Object.entries(expected));
      expect(done.sort((a, b) => b - a)).toEqual(beams.map(({ logprob }) => logprob));
      for (const { score, logprob } of beams) expect(score).toBeCloseTo(logprob, 5);
    });

    test("the starts of a likely choice do not crowd out an unlikely one", async () => {
      using model = await load({ table: { a: { Paris: 60, Par: 15, Pa: 12, R: 8, Rome: 5 } } });
      const beams = await model.beamSearch("a", { constraint: { choices: ["Paris", "Rome"] }, numBeams: 2 });
      expect(probabilities(beams)).toEqual([
        ["Paris", 0.6],
        ["Rome", 0.05],
      ]);
    });

    test("no beam goes to a token that can only lead to an odd spelling", async () => {
      const first = { " Paris": 50, " ": 30, " Lyon": 15, " Mar": 5 };
      using model = await load({ table: { a: first, " ": { Mar: 1, ".": 99 }, "": { seille: 1 } } });
      const constraint = { choices: [" Paris", " Lyon", " Marseille"] };
      expect(probabilities(await model.beamSearch("a", { constraint, numBeams: 3 }))).toEqual([
        [" Paris", 0.5],
        [" Lyon", 0.15],
        [" Marseille", 0.05],
      ]);
    });

    test("counts alike in generate, while the step keeps the model's own figure", async () => {
      using model = await load({ table });
      const result = await model.generate("a", { constraint: { choices }, temperature: 0 });
      expect(probabilities([result])).toEqual([[" cat", 0.44]]);
      expect(result.steps[1].logprob).toBeCloseTo(Math.log(0.001), 5);
      expect(result.steps.map(({ endLogprob }) => endLogprob)).toEqual([undefined, 0]);
      expect((await model.generate("a giant squid")).steps[0]).not.toHaveProperty("endLogprob");
    });

    test("a length penalty that is asked for applies to each text's likeliest spelling", async () => {
      using model = await load({ table });
      const beams = await model.beamSearch("a", { constraint: { choices: [" cat"] }, lengthPenalty: 8 });
      expect(probabilities(beams)).toEqual([[" cat", 0.44]]);
      expect(beams[0].score).toBeCloseTo(Math.log(0.44) / 2 ** 8, 6);
    });
  });

  test("a whole match ends even where the table gives the end no chance", async () => {
    using endless = await load({ table: { "": { a: 1 } } });
    expect(await endless.generate("a", { constraint: { choices: ["aa"] } })).toMatchObject({
      text: "aa",
      finishReason: "eos",
    });
    await expect(endless.generate("a", { constraint: { choices: ["z"] } })).rejects.toThrow(
      /gives no chance/,
    );
  });

  test.each<[object, RegExp]>([
    [{ constraint: {} }, /one of choices, regex and jsonSchema/],
    [{ constraint: { regex: "a", choices: ["a"] } }, /one of choices/],
    [{ constraint: { regex: "a", quoteFrom: "a" } }, /quoteFrom goes with jsonSchema/],
    [{ constraint: { json_schema: {} } }, /Did you mean "jsonSchema"/],
    [{ constraint: { jsonSchema: "{}" } }, /constraint\.jsonSchema must be a schema/],
    [{ constraint: { choices: [1] } }, /constraint\.choices\[0\] must be a string/],
    [{ constraint: { jsonSchema: { a: z.string() } } }, /Make all of it Zod/],
    [{ constraint: { jsonSchema: { type: "object", properties: { a: z.int() } } } }, /Make all of it Zod/],
    [
      { constraint: { jsonSchema: { name: "order", strict: true, schema: ORDER } } },
      /what is in its "schema"/,
    ],
    [{ constraint: { jsonSchema: z.date() } }, /no JSON Schema/],
    [{ constraint: { regex: "a" }, stop: ["b"] }, /stop cannot be used with a constraint/],
    [{ constraint: { regex: "a" }, ignoreEos: true }, /ignoreEos cannot/],
  ])("bad options are refused: %#", async (options, message) => {
    await expect(model.generate("a", options as { constraint: Constraint })).rejects.toThrow(message);
  });

  test("many constraints at once, and an abort among them, harm no other call", async () => {
    const controller = new AbortController();
    const aborted = collect(model.stream("a", { constraint: { regex: "c+" }, signal: controller.signal }));
    const texts = Array.from({ length: 9 }, (_, i) => "b".repeat(i + 1));
    const results = Promise.all(
      texts.map((text) => model.generate("a", { constraint: { choices: [text] } })),
    );
    controller.abort("enough");
    await expect(aborted).rejects.toBe("enough");
    expect((await results).map(({ text }) => text)).toEqual(texts);
  });
});
