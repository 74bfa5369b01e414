// The recipes of docs/sampling.md and docs/examples run as they are printed, and do what their papers promise.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type TestContext, test } from "vitest";
import { start } from "../support/cli.ts";
import { exampleWith, MODEL_IN_EXAMPLE } from "../support/docs.ts";
import { ROOT } from "../support/paths.ts";
import { realGguf } from "../support/real-models.ts";

const LIPOGRAM = exampleWith("docs/sampling.md", "js", "processLogits");
const [WATERMARK, CONTRAST, MIROSTAT] = ["watermark", "contrastive", "mirostat"].map((name) =>
  readFileSync(join(ROOT, `docs/examples/${name}.js`), "utf8"),
);

async function run(recipe: string, { skip }: TestContext): Promise<string[]> {
  let script = recipe;
  for (const [source, name] of recipe.matchAll(MODEL_IN_EXAMPLE)) {
    const file = (await realGguf(name, name.startsWith("pythia") ? "q8_0" : "q4_0")) ?? skip();
    script = script.replace(source, `${JSON.stringify(file)}, { threads: 1 }`);
  }
  const { code, stdout, stderr } = await start(process.execPath, ["--input-type=module", "-e", script], ROOT)
    .ended;
  expect(code, stderr).toBe(0);
  return stdout.trim().split("\n");
}

test("a reply without the letter e", async (context) => {
  expect((await run(LIPOGRAM, context)).join("")).toMatch(/^[^e]{2,}$/i);
});

test("the detector tells a watermarked text from a plain one", async (context) => {
  const [, marked, , plain] = (await run(WATERMARK, context))[0].split(" ").map(Number);
  expect(marked).toBeGreaterThan(4);
  expect(Math.abs(plain)).toBeLessThan(3);
});

test("contrastive decoding repeats itself less than greedy decoding", async (context) => {
  const [greedy, contrasted] = (await run(CONTRAST, context)).map((text) => {
    const words = text.split(/\W+/);
    return new Set(words).size / words.length;
  });
  expect(contrasted).toBeGreaterThan(greedy + 0.2);
});

test("Mirostat's target sets a text's surprise", async (context) => {
  const [calm, wild] = (await run(MIROSTAT, context)).map(Number.parseFloat);
  expect(calm).toBeLessThan(3);
  expect(wild).toBeGreaterThan(4);
});
