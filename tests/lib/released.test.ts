// Files that the releases themselves wrote, and what those releases read from them.
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cache, load, type Model } from "nextword";
import { expect, test, vi } from "vitest";
import { temporaryFolder } from "../support/model-host.ts";
import { FIXTURES } from "../support/paths.ts";
import { idsOf } from "../support/streams.ts";

const released = (file: string): string => join(FIXTURES, "released", file);
const PROMPT = "The cat sat on the";
const FINGERPRINT = "7fe144d06424eb76";

async function expectReleasedText(model: Model): Promise<void> {
  const { steps } = await model.generate(PROMPT, { temperature: 0, maxTokens: 4 });
  expect(idsOf(steps)).toEqual([208, 184, 184, 184]);
  expect(steps.map((step) => step.logprob)).toEqual(
    [-1.17, -0.15, -1, -1.05].map((each) => expect.closeTo(each, 1)),
  );
}

test("a converted file keeps its fingerprint and its text", async () => {
  using model = await load(released("model.gguf"), { threads: 1 });
  expect(model.info).toMatchObject({ name: "llama", quantization: "q4_0", fingerprint: FINGERPRINT });
  await expectReleasedText(model);
});

test("a cached checkpoint is listed, and loads with no server", async () => {
  const folder = temporaryFolder();
  vi.stubEnv("NEXTWORD_MODEL_CACHE", folder);
  const { key, source, parts } = JSON.parse(readFileSync(released("cache-entry.json"), "utf8"));
  const [[{ name, bytes }]] = parts;
  copyFileSync(released("model.gguf"), join(folder, name));
  copyFileSync(released("cache-entry.json"), join(folder, name.replace(".gguf", ".json")));
  expect(await cache.list()).toEqual([{ key, source, bytes, name: "llama" }]);

  // fetch() refuses this port. The first load rewrites the entry, so the second reads what the first left.
  for (const _ of [1, 2]) {
    using model = await load(source, { hubUrl: "http://127.0.0.1:9", quantize: "q4_0", threads: 1 });
    expect(model.info).toMatchObject({ cached: true, fingerprint: FINGERPRINT });
    await expectReleasedText(model);
  }
});

test("a recording keeps its fingerprint, its model's, and the texts that it holds", async () => {
  using model = await load(released("cat.nextword"), { threads: 1 });
  const recording = { prompts: [PROMPT], seeds: [1], fingerprint: FINGERPRINT };
  expect(model.info).toMatchObject({ fingerprint: "c2547d1151140d49", recording });
  await expectReleasedText(model);
  expect(idsOf((await model.generate(PROMPT, { seed: 1 })).steps)).toEqual([208, 184, 21, 191]);
});
