// What a caller sees when the engine or the device fails, in Node and in a browser.
import { cpSync, readdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as library from "nextword";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { convertCheckpoint } from "../../web/lib/checkpoint/convert.ts";
import { writeHeader } from "../../web/lib/checkpoint/gguf-writer.ts";
import { launchChromium, openLibraryPage } from "../support/browser.ts";
import { Checkpoint } from "../support/checkpoint.ts";
import {
  type ChangedFiles,
  inWorker,
  smallDevice,
  staleMemorySize,
  trapAtStart,
  trapInLoop,
  trapInWorker,
} from "../support/faulty-engines.ts";
import { LLAMA_EXPECTED, LLAMA_GGUF, startModelHost, temporaryFolder } from "../support/model-host.ts";
import { DIST } from "../support/paths.ts";
import { startServer } from "../support/server.ts";

/** Runs `script`, which may use only its argument and the global `nextword`, with some of dist/ changed. */
type Run = <Argument, Result>(
  files: ChangedFiles,
  script: (argument: Argument) => Promise<Result>,
  argument: Argument,
) => Promise<Result>;

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

const inNode: Run = (files, script, argument) => {
  const folder = temporaryFolder();
  cpSync(DIST, folder, { recursive: true, filter: (path) => !/dist.(app|types)$/.test(path) });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  library.setAssetsUrl(folder);
  vi.stubGlobal("nextword", library);
  vi.stubEnv("NEXTWORD_MODEL_CACHE", temporaryFolder());
  return script(argument);
};

const inChromium: Run = async (files, script, argument) => {
  const pages = Object.fromEntries(Object.entries(files).map(([name, text]) => [`/dist/${name}`, text]));
  const server = await startServer({ isolated: true, pages });
  onTestFinished(() => server.close());
  const page = await openLibraryPage(browser, server.url);
  onTestFinished(() => page.close());
  return page.evaluate(script as never, argument);
};

const TABLE = { table: { a: { b: 1 }, b: { a: 1 } } };
const GREEDY = { prompt: LLAMA_EXPECTED.promptIds, maxTokens: LLAMA_EXPECTED.greedy.ids.length };

async function hosted(file: Uint8Array) {
  const host = await startModelHost({ "/model.gguf": file });
  return { url: `${host.url}/model.gguf`, requests: host.requests };
}

async function asGguf(checkpoint: Checkpoint): Promise<Buffer> {
  const { chunks } = await convertCheckpoint(checkpoint.folder(), { type: "stored" });
  const all = [];
  for await (const chunk of chunks) all.push(chunk);
  return Buffer.concat(all);
}

/** The small Llama, made 10 MB or more by tokens that it never picks. */
function paddedCheckpoint(): Checkpoint {
  const rows = 40_000;
  return new Checkpoint("llama").configure({ vocab_size: rows }).editTensors((tensors) => {
    for (const tensor of [tensors["model.embed_tokens.weight"], tensors["lm_head.weight"]]) {
      if (!tensor) continue;
      tensor.data = Buffer.concat([tensor.data], (tensor.data.length / (tensor.shape[0] ?? 1)) * rows);
      tensor.shape[0] = rows;
    }
  });
}

const paddedLlama = (): Promise<Buffer> => asGguf(paddedCheckpoint());

/** Keeps two calls running until both fail, and then makes a third. Gives the three errors. */
async function errorsOf({ source, text }: { source: library.ModelSource; text: string }) {
  const described = (error: Error) => ({ ...error, message: error.message });
  const model = await nextword.load(source, { threads: 2, cache: false });
  const untilFailure = async (prompt: string) => {
    for (let round = 1; ; round++) await model.generate(prompt.repeat(1 + (round % 9)), { maxTokens: 20 });
  };
  const pending = await Promise.all([
    untilFailure(text).catch(described),
    untilFailure("b").catch(described),
  ]);
  return [...pending, await model.memoryBytes().catch(described)];
}

function thrice(code: string, message: RegExp) {
  return Array(3).fill({ name: "NextwordError", code, message: expect.stringMatching(message) });
}

async function greedyRun({
  url,
  options,
  ...call
}: typeof GREEDY & { url: string; options?: library.LoadOptions }) {
  try {
    const model = await nextword.load(url, { threads: 2, precision: "f32", ...options });
    const { steps } = await model.generate(call.prompt, { temperature: 0, maxTokens: call.maxTokens });
    model.dispose();
    return { ids: steps.map((step) => step.id), threads: model.info.threads };
  } catch (error) {
    return { code: (error as library.NextwordError).code };
  }
}

describe.each([
  ["Node", inNode],
  ["Chromium", inChromium],
])("in %s", (_, run) => {
  test("a trap fails the calls that are running, and later ones", async () => {
    const errors = await run(trapInWorker(), errorsOf, { source: TABLE, text: "a" });
    expect(errors).toEqual(thrice("crashed", /crashed \(.*function.*\)\. Load the model again/));
  });

  test("so does a trap in a pool thread, for which the worker is waiting", async () => {
    const source = (await hosted(LLAMA_GGUF)).url;
    expect(await run(trapInLoop(), errorsOf, { source, text: "a" })).toEqual(thrice("crashed", /trapped/));
  });

  test("and one while the threads load the weights", async () => {
    const untilFailure = async (url: string) => {
      try {
        while (true) (await nextword.load(url, { threads: 2, cache: false })).dispose();
      } catch (error) {
        return (error as library.NextwordError).code;
      }
    };
    expect(await run(trapInLoop(), untilFailure, (await hosted(await paddedLlama())).url)).toBe("crashed");
  });

  test("and one for which nobody is waiting", async () => {
    const idle = async (url: string) => {
      try {
        const model = await nextword.load(url, { threads: 2, cache: false });
        while (true) await model.memoryBytes();
      } catch (error) {
        return (error as library.NextwordError).code;
      }
    };
    expect(await run(trapAtStart(), idle, (await hosted(LLAMA_GGUF)).url)).toBe("crashed");
  });

  test("a small allocation that fails is out-of-memory, for all calls", async () => {
    const files = smallDevice({ shared: 0, unshared: 8 });
    const errors = await run(files, errorsOf, { source: TABLE, text: "a".repeat(4e6) });
    expect(errors).toEqual(thrice("out-of-memory", /Memory ran out at \d MB/));
  });

  test("a model too large for shared memory runs on one thread", async () => {
    const contextLength = 2 ** 21;
    const { url } = await hosted(
      await asGguf(new Checkpoint("llama").configure({ max_position_embeddings: contextLength })),
    );
    const files = smallDevice({ shared: 512, unshared: 4096 });
    const { ids } = LLAMA_EXPECTED.greedy;
    expect(await run(files, greedyRun, { ...GREEDY, url, options: { contextLength } })).toEqual({
      ids,
      threads: 1,
    });
    expect(await run(files, greedyRun, { ...GREEDY, url })).toEqual({ ids, threads: 2 });
  });

  test("a default context that shared memory cannot hold is not shortened", async () => {
    // With 256 layers, this context takes over 512 MB.
    const layer = /layers\.0\./;
    const deep = new Checkpoint("llama")
      .configure({ num_hidden_layers: 256, max_position_embeddings: 8192 })
      .editTensors((tensors) => {
        for (const name of Object.keys(tensors).filter((each) => layer.test(each)))
          for (let index = 1; index < 256; index++)
            tensors[name.replace(layer, `layers.${index}.`)] = tensors[name];
      });
    const infoOf = async (url: string) => {
      const model = await nextword.load(url, { threads: 2, precision: "f32", cache: false });
      model.dispose();
      return model.info;
    };
    const { url } = await hosted(await asGguf(deep));
    const info = await run(smallDevice({ shared: 512, unshared: 4096 }), infoOf, url);
    expect(info).toMatchObject({ contextLength: 8192, threads: 1 });
  });

  test("if shared memory runs out during the download, that resumes", async () => {
    const { url, requests } = await hosted(await paddedLlama());
    const outcome = await run(smallDevice({ shared: 8, unshared: 4096 }), greedyRun, { ...GREEDY, url });
    expect(outcome).toEqual({ ids: LLAMA_EXPECTED.greedy.ids, threads: 1 });
    expect(requests.at(-1)?.start).toBeGreaterThan(0);
  });
});

test("a model too large for either memory is refused, and leaves no files", async () => {
  const { url } = await hosted(await paddedLlama());
  const outcome = await inNode(smallDevice({ shared: 8, unshared: 8 }), greedyRun, { ...GREEDY, url });
  expect(outcome).toEqual({ code: "out-of-memory" });
  expect(readdirSync(process.env.NEXTWORD_MODEL_CACHE as string, { recursive: true })).toEqual([]);
});

test.each([
  ["an iPhone", "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X)", 5, /^out-of-memory.* 1280 MB/],
  ["an iPad", "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)", 5, /^out-of-memory.* 1280 MB/],
  ["a Mac", "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)", 0, /^bad-model: Part 2 .* is missing/],
])(
  "on %s, the header of a model of 1.4 GB tells whether it fits",
  async (_, userAgent, maxTouchPoints, outcome) => {
    const { layout } = await convertCheckpoint(new Checkpoint("llama").folder(), { type: "stored" });
    // The first part of a split file counts for the whole. Its zeros take no room on the disk.
    const header = writeHeader([...layout.metadata, { key: "split.count", type: "int32", value: 2 }], []);
    const path = join(temporaryFolder(), "large.gguf");
    writeFileSync(path, header);
    truncateSync(path, 1.4e9);
    vi.stubGlobal("navigator", { userAgent, maxTouchPoints });
    onTestFinished(() => void vi.unstubAllGlobals());
    const loadLarge = (source: string) =>
      nextword.load(source, { threads: 2 }).catch(({ code, message }) => `${code}: ${message}`);
    expect(await inNode({}, loadLarge, path)).toMatch(outcome);
  },
);

test("a device with no memory to start the runtime says so", async () => {
  const { url } = await hosted(LLAMA_GGUF);
  const outcome = await inNode(smallDevice({ shared: 0, unshared: 0 }), greedyRun, { ...GREEDY, url });
  expect(outcome).toEqual({ code: "out-of-memory" });
});

test("an error's text does not make it out-of-memory", async () => {
  const files = inWorker(`const { encode } = TextEncoder.prototype;
    TextEncoder.prototype.encode = function (text) {
      if (String(text).includes("!")) throw new Error("Aborted(out of memory)");
      return encode.call(this, text);
    };`);
  const errors = await inNode(files, errorsOf, { source: TABLE, text: "!" });
  expect(errors).toEqual(thrice("crashed", /Aborted\(out of memory\)/));
});

test("pool threads use no bulk instruction that Safari 26.2 would trap on", async () => {
  const files = await staleMemorySize();
  const long = new Checkpoint("llama").configure({ max_position_embeddings: 512 });
  const sources = [long, ...["gpt2", "gemma3"].map((name) => new Checkpoint(name))];
  const exercise = async () => {
    const options: library.LoadOptions[] = [{ precision: "f32" }, { quantize: "q8_0" }, { quantize: "q4_0" }];
    // The threads also share the loading of a large tensor.
    for (const option of options)
      (await nextword.load(paddedCheckpoint().picked(), { threads: 2, simd: "plain", ...option })).dispose();
    for (const source of sources) {
      for (const option of options) {
        using model = await nextword.load(source.picked(), { threads: 2, simd: "plain", ...option });
        // Which thread takes which part is chance, so each kind of loop must come up many times.
        for (let round = 1; round <= 4; round++) {
          const prompt = Array(model.info.contextLength - 40).fill(round);
          expect((await model.generate(prompt, { maxTokens: 30, ignoreEos: true })).steps).toHaveLength(30);
        }
      }
    }
  };
  await inNode(files, exercise, undefined);
});
