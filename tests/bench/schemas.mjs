// Usage: node tests/bench/schemas.mjs MASKBENCH.jsonl TEST-SUITE.json MODEL.gguf
// Judges constraints on public schemas, and times them on a real model.
// The first file has a line for each Case, which docs/structured.md takes from JSONSchemaBench's MaskBench. The second
// maps the file names of the JSON Schema Test Suite to their contents; there, the required tests of draft 2020-12.
// A schema is ready when createSession and inspect have returned, which covers compiling, one pass and the first mask.
// Each constrained decode is timed against a free one. For relaxed SIMD, Node 20 needs --experimental-wasm-relaxed-simd.
import { readFileSync } from "node:fs";
import { load, NextwordError } from "nextword";

/** @typedef {{ name: string, schema: object | boolean, tests: { valid: boolean, text: string }[] }} Case */
/** @typedef {import("nextword").Constraint} Constraint */

const [maskBenchFile, suiteFile, modelFile] = process.argv.slice(2);
if (!suiteFile) throw new Error("Name MaskBench's cases, the test suite and, for timings, a model.");

/** @type {Case[]} */
const maskBench = readFileSync(maskBenchFile, "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** @type {Record<string, { description: string, schema: object, tests: { valid: boolean, data: unknown }[] }[]>} */
const suiteFiles = JSON.parse(readFileSync(suiteFile, "utf8"));
const suite = Object.entries(suiteFiles).flatMap(([file, groups]) =>
  groups.map(({ description, schema, tests }) => ({
    name: `${file}: ${description}`,
    schema,
    tests: tests.map(({ valid, data }) => ({ valid, text: JSON.stringify(data) })),
  })),
);

/** @param {unknown} error */
function ifRefusal(error) {
  if (error instanceof NextwordError && /^(invalid-argument|unsupported)$/.test(error.code)) return undefined;
  throw error;
}

// Which texts match does not depend on the model, and a table reads them at no cost.
const table = await load({ table: { "": { "": 1 } } });
const END = (await table.generate("x")).steps[0].id;

/** @param {Case} one */
async function judge({ schema, tests }) {
  const start = await table.createSession("x", { constraint: { jsonSchema: schema } }).catch(ifRefusal);
  if (!start) return "Schema refused";
  let verdict = "Passed";
  for (const { valid, text } of tests) {
    const session = await start.fork();
    const appended = session.append(text).then(() => session.append([END]));
    const accepted = await appended.then(() => true, ifRefusal);
    session.dispose();
    if (accepted && !valid) verdict = "Invalid text accepted";
    else if (!accepted && valid && verdict === "Passed") verdict = "Valid text rejected";
  }
  start.dispose();
  return verdict;
}

const VERDICTS = ["Passed", "Schema refused", "Valid text rejected", "Invalid text accepted"];
console.log(`| Set | ${VERDICTS.join(" | ")} |\n${"| --- ".repeat(5)}|`);
for (const [title, cases] of Object.entries({ MaskBench: maskBench, "Test suite": suite })) {
  /** @type {string[]} */
  const verdicts = [];
  for (const one of cases) {
    verdicts.push(await judge(one));
    if (verdicts.at(-1) !== "Invalid text accepted") continue;
    console.error(`Accepted an invalid text of ${one.name}`);
    process.exitCode = 1;
  }
  const counts = VERDICTS.map((verdict) => verdicts.filter((found) => found === verdict).length);
  console.log(`| ${title}, ${cases.length} schemas | ${counts.join(" | ")} |`);
}
table.dispose();

/**
 * @param {number[]} values
 * @param {number} share
 */
function quantile(values, share) {
  return [...values].sort((a, b) => a - b)[Math.floor(share * values.length)];
}

const PROMPT = "The lighthouse keeper wrote in the log:";
const SOURCE = readFileSync(new URL("../../src/kernels/README.md", import.meta.url), "utf8");
const ENTRY = {
  type: "object",
  properties: {
    event: { type: "string", maxLength: 60 },
    wind: { type: "integer", minimum: 0, maximum: 12 },
  },
  required: ["event", "wind"],
  additionalProperties: false,
};

/** @type {Record<string, Constraint>} Each needs dozens of tokens. */
const DECODED = {
  "one long string": { jsonSchema: { type: "string", minLength: 300, maxLength: 2000 } },
  "an array of objects": { jsonSchema: { type: "array", items: ENTRY, minItems: 4 } },
  "a pattern": { regex: /( [a-z]+,?){60,}\./ },
  quotations: { jsonSchema: { type: "array", items: { type: "string" }, minItems: 20 }, quoteFrom: SOURCE },
};

if (modelFile) {
  const model = await load(modelFile, { threads: 1, cache: false });

  /** @param {Constraint} [constraint] */
  async function timeUntilReady(constraint) {
    const began = performance.now();
    const session = await model.createSession(PROMPT, { constraint }).catch(ifRefusal);
    if (!session) return [];
    await session.inspect();
    session.dispose();
    return [performance.now() - began];
  }

  const ready = [];
  const free = [];
  for (const [i, { schema }] of maskBench.entries()) {
    if (i % 10 === 0) free.push(...(await timeUntilReady()));
    ready.push(...(await timeUntilReady({ jsonSchema: schema })));
  }
  const [first, median, high, base] = [
    ready[0],
    quantile(ready, 0.5),
    quantile(ready, 0.99),
    quantile(free, 0.5),
  ].map((time) => `${time.toFixed(1)} ms`);
  console.log(`\nUntil the first token's chances are masked: median ${median}, 99th percentile ${high}.`);
  console.log(`The very first schema: ${first}. The same call with no constraint: ${base}.\n`);

  /** @param {import("nextword").Generating & { constraint?: Constraint }} options */
  async function tokensPerSecond(options) {
    const began = performance.now();
    const { steps } = await model.generate(PROMPT, { maxTokens: 96, ...options });
    return (1000 * steps.length) / (performance.now() - began);
  }

  console.log("| Constraint | Decode, as a share of free decode |\n| --- | --- |");
  for (const [title, constraint] of Object.entries(DECODED)) {
    const ratios = [];
    for (let seed = 1; seed <= 19; seed++) {
      ratios.push(
        (await tokensPerSecond({ constraint, seed })) / (await tokensPerSecond({ ignoreEos: true, seed })),
      );
    }
    console.log(`| ${title} | ${quantile(ratios, 0.5).toFixed(2)} |`);
  }
  model.dispose();
}
