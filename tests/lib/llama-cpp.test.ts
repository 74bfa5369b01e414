// Files that llama.cpp's tools wrote. tests/fixtures/gen/llama_cpp.py makes the one kept here, and also a
// folder of every architecture and tensor type: name that in NEXTWORD_LLAMA_CPP_FILES to test it instead.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { largestGap, logitsOf, readFixture, relativeError, TOLERANCE } from "../support/logits.ts";
import { FIXTURES } from "../support/paths.ts";

interface Case {
  file: string;
  prompt: string;
  /** From transformers, with the weights that the gguf package reads from the file. */
  logits: number[];
  llamaCppLogits: number[];
  /** A checkpoint of those weights. */
  twin?: string;
}

const folder = process.env.NEXTWORD_LLAMA_CPP_FILES ?? join(FIXTURES, "llama-cpp");

describe.each(readFixture<{ cases: Case[] }>(join(folder, "expected.json")).cases)("$file", (expected) => {
  const { prompt, twin } = expected;
  const file = join(folder, expected.file);

  test("holds the weights that the gguf package reads from it", async () => {
    const logits = await logitsOf(file, prompt);
    expect(largestGap(logits, expected.logits)).toBeLessThan(TOLERANCE);
    if (twin) expect(logits).toEqual(await logitsOf(join(folder, twin), prompt));
  });

  // Both round the activations to 8 bits, each in its own way.
  test("gives logits close to llama.cpp's on the fast path", async () => {
    const logits = await logitsOf(file, prompt, { precision: "fast" });
    expect(relativeError(logits, expected.llamaCppLogits)).toBeLessThan(0.03);
  });
});
