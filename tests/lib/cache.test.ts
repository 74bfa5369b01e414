import {
  chmodSync,
  copyFileSync,
  readdirSync,
  readFileSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { type LoadOptions, load, loadTokenizer, cache as publicCache } from "nextword";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { diskStorage } from "../../web/lib/cache/disk-storage.ts";
import { cache } from "../../web/lib/cache/index.ts";
import { NextwordError } from "../../web/lib/errors.ts";
import { resolveSource } from "../../web/lib/sources/resolve.ts";
import { probeSource } from "../../web/lib/sources/stream-model.ts";
import { CLI, start } from "../support/cli.ts";
import {
  checkpointFiles,
  LETS_CACHE,
  LLAMA_EXPECTED,
  LLAMA_FOLDER,
  LLAMA_GGUF,
  type ModelHost,
  sha256,
  startModelHost,
  temporaryFolder,
} from "../support/model-host.ts";
import { feedOf, scriptUrls } from "../support/source-feed.ts";

const CUT = 200_000;
const CHANGED = Buffer.from(LLAMA_GGUF).fill(7, 1000, 300_000);

let folder: string;
let host: ModelHost;
let url: string;

beforeEach(async () => {
  folder = temporaryFolder();
  vi.stubEnv("NEXTWORD_MODEL_CACHE", folder);
  host = await startModelHost({ "/m.gguf": LLAMA_GGUF, ...checkpointFiles("/llama/") }, LETS_CACHE);
  url = `${host.url}/m.gguf`;
});

function storedFiles(pattern = /./): string[] {
  return readdirSync(folder)
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name));
}

async function expectBytes(
  loading: ReturnType<typeof feedOf>,
  expected: Uint8Array | undefined,
): Promise<void> {
  const { parts, cached } = await loading;
  expect({ parts: parts.map(sha256), cached }).toEqual({
    parts: [expected && sha256(expected)],
    cached: true,
  });
}

async function savedUpToCut(): Promise<void> {
  await vi.waitUntil(() => storedFiles(/\.[\da-f]{32}/).some((file) => statSync(file).size === CUT), 30_000);
}

async function abortMidway(source: string): Promise<void> {
  host.quirks.stallAt = CUT;
  const controller = new AbortController();
  const loading = feedOf(source, { hubUrl: host.url, signal: controller.signal });
  await savedUpToCut();
  controller.abort("enough");
  await expect(loading).rejects.toBe("enough");
  delete host.quirks.stallAt;
  host.requests.length = 0;
}

describe("an entry", () => {
  test("loads with no request, and is listed and deleted by its key", async () => {
    await feedOf(url);
    host.requests.length = 0;
    await expectBytes(feedOf(url), LLAMA_GGUF);
    expect(host.requests).toEqual([]);
    expect(await cache.list()).toEqual([
      { key: url, source: url, bytes: LLAMA_GGUF.length, name: "tiny-llama" },
    ]);
    await cache.delete(url);
    expect(storedFiles()).toEqual([]);
  });

  test("of a checkpoint holds only the converted file, once for each type", async () => {
    const { parts } = await feedOf(`${host.url}/llama/`);
    expect(storedFiles().length).toBe(2);
    host.requests.length = 0;
    await expectBytes(feedOf(`${host.url}/llama/`), parts[0]);
    expect(host.requests).toEqual([]);
    await feedOf(`${host.url}/llama/`, { quantize: "f32" });
    expect((await cache.list()).map(({ key }) => key.split("#")[1])).toEqual(["f32", "stored"]);
  });

  test("never holds the hub token", async () => {
    host.files["/a/b/resolve/main/m.gguf"] = LLAMA_GGUF;
    await expectBytes(feedOf("hf:a/b/m.gguf", { hubUrl: host.url, hubToken: "hf_secret" }), LLAMA_GGUF);
    expect(storedFiles().filter((file) => readFileSync(file).includes("hf_secret"))).toEqual([]);
  });

  test("is not made when the cache is off, or when the loader refuses the file", async () => {
    expect(await feedOf(url, { cache: false })).toMatchObject({ cached: false });
    const finish = (): never => {
      throw new NextwordError("bad-model", "NaN");
    };
    for (const source of [url, `${host.url}/llama/`])
      await expect(feedOf(source, {}, { finish })).rejects.toThrow("NaN");
    expect(storedFiles()).toEqual([]);
  });

  test.each<[string, RegExp, (file: string) => void]>([
    ["cut-off weights", /-/, (file) => truncateSync(file, 10)],
    ["a cut-off record", /json/, (file) => truncateSync(file, 10)],
    [
      "another version",
      /json/,
      (file) => writeFileSync(file, readFileSync(file, "utf8").replace('"version":1', '"version":0')),
    ],
  ])("with %s is not listed, and is mended by a load", async (_, pattern, damage) => {
    await feedOf(url);
    storedFiles(pattern).forEach(damage);
    expect(await cache.list()).toEqual([]);
    await expectBytes(feedOf(url), LLAMA_GGUF);
  });

  test("that the loader no longer accepts is downloaded again", async () => {
    await feedOf(url);
    host.requests.length = 0;
    const finish = vi.fn().mockImplementationOnce(() => {
      throw new NextwordError("bad-model", "damaged");
    });
    await expectBytes(feedOf(url, {}, { finish }), LLAMA_GGUF);
    expect(host.requests).toMatchObject([{ start: 0 }]);
  });

  describe("that is damaged", () => {
    // The real loader takes these for a model that it does not support, and not for a broken file.
    const damage = (file: string): void => {
      const bytes = readFileSync(file);
      bytes.write("llxma", bytes.indexOf("llama", bytes.indexOf("general.architecture")));
      writeFileSync(file, bytes);
    };
    const damageVersion = (file: string): void => writeFileSync(file, readFileSync(file).fill(9, 4, 5));
    const loadOnce = async (options: LoadOptions = {}): Promise<boolean> => {
      using model = await load(url, { threads: 1, ...options });
      return model.info.cached;
    };

    test.each([true, "refresh"] as const)("is fetched again, with cache: %s", async (mode) => {
      await feedOf(url);
      storedFiles(/-/).forEach(damage);
      expect(await loadOnce({ cache: mode })).toBe(true);
      await expectBytes(feedOf(url), LLAMA_GGUF);
    });

    test("does not stop its tokenizer", async () => {
      await feedOf(url);
      storedFiles(/-/).forEach(damageVersion);
      using tokenizer = await loadTokenizer(url);
      expect((await tokenizer.tokenize(LLAMA_EXPECTED.prompt)).map(({ id }) => id)).toEqual(
        LLAMA_EXPECTED.promptIds,
      );
    });

    test("before its download has ended is fetched again", async () => {
      await abortMidway(url);
      storedFiles(/-/).forEach(damage);
      expect(await loadOnce()).toBe(true);
    });

    test("is named as the cause if the server fails too", async () => {
      await feedOf(url);
      storedFiles(/-/).forEach(damage);
      host.quirks.status = 503;
      const error = await loadOnce().catch((thrown) => thrown);
      expect(error.code).toBe("network");
      for (const part of [`in the cache (${folder}) is damaged`, "bytes have changed", "503"])
        expect(error.message).toContain(part);
    });
  });

  test("stays when a load fails for its options", async () => {
    await feedOf(url);
    const finish = (): never => {
      throw new NextwordError("out-of-memory", "Too long a context");
    };
    await expect(feedOf(url, {}, { finish })).rejects.toThrow(/^Too long a context$/);
    expect(await cache.list()).toHaveLength(1);
  });

  test('is replaced by "refresh" only if the server has another file', async () => {
    await feedOf(url);
    const { progress } = await feedOf(url, { cache: "refresh" });
    expect(progress.at(-1)?.phase).toBe("prepare");
    host.files["/m.gguf"] = CHANGED;
    await expectBytes(feedOf(url), LLAMA_GGUF);
    await expectBytes(feedOf(url, { cache: "refresh" }), CHANGED);
    expect(storedFiles().length).toBe(2);
    host.quirks.status = 503;
    await expectBytes(feedOf(url, { cache: "refresh" }), CHANGED);
  });
});

describe("a download", () => {
  test("goes on where a connection dropped", async () => {
    host.quirks.stallAt = CUT;
    const loading = feedOf(url);
    await savedUpToCut();
    host.recover();
    await expectBytes(loading, LLAMA_GGUF);
    expect(host.requests.map(({ start }) => start)).toEqual([0, CUT]);
  });

  test.each([{ anonymous: true }, {}])(
    "starts over if the file changed meanwhile, on a server with %j",
    async (quirks) => {
      const onDrop = (): void => {
        delete host.quirks.dropAt;
        host.files["/m.gguf"] = CHANGED;
      };
      host.quirks = { ...quirks, dropAt: CUT, onDrop };
      await expectBytes(feedOf(url), CHANGED);
    },
  );

  test.each([{ ignoresRanges: true }, { gzip: true }, { rangeShift: -1000 }, { rangeShift: 1000 }])(
    "survives a drop on a server with %j",
    async (quirks) => {
      host.quirks = { ...quirks, dropAt: CUT, onDrop: () => delete host.quirks.dropAt };
      await expectBytes(feedOf(url), LLAMA_GGUF);
    },
  );

  test("gives up on a server that keeps dropping, and resumes later", async () => {
    host.quirks.dropAt = CUT;
    await expect(feedOf(url)).rejects.toMatchObject({ code: "network" });
    host.quirks = {};
    await expectBytes(feedOf(url), LLAMA_GGUF);
    expect(host.requests.at(-1)?.start).toBe(CUT);
  });

  test("of a checkpoint resumes after an abort", async () => {
    await abortMidway(`${host.url}/llama/`);
    expect(await cache.list()).toEqual([]);
    await expectBytes(feedOf(`${host.url}/llama/`), (await feedOf(LLAMA_FOLDER)).parts[0]);
    expect(host.requests.at(-1)).toMatchObject({ path: "/llama/model.safetensors", start: CUT });
  });

  test("resumes without an ETag if its hash is known", async () => {
    host.quirks.anonymous = true;
    host.files["/a/b/resolve/main/m.gguf"] = LLAMA_GGUF;
    host.files["/a/b/raw/main/m.gguf"] = `oid sha256:${sha256(LLAMA_GGUF)}\n`;
    await abortMidway("hf:a/b/m.gguf");
    await expectBytes(feedOf("hf:a/b/m.gguf", { hubUrl: host.url }), LLAMA_GGUF);
    expect(host.requests.at(-1)?.start).toBe(CUT);
  });

  test("does not resume a file that has changed since the abort", async () => {
    await abortMidway(url);
    host.files["/m.gguf"] = CHANGED;
    await expectBytes(feedOf(url), CHANGED);
    expect(storedFiles().length).toBe(2);
  });

  test("happens once when two loads want it", async () => {
    await Promise.all([expectBytes(feedOf(url), LLAMA_GGUF), expectBytes(feedOf(url), LLAMA_GGUF)]);
    expect(host.requests.length).toBe(1);
  });
});

test("an unfinished download is listed, and is deleted by its key", async () => {
  host.quirks.stallAt = CUT;
  const controller = new AbortController();
  const loading = feedOf(url, { signal: controller.signal }).catch(() => undefined);
  await savedUpToCut();
  expect(await cache.unfinished()).toMatchObject([{ active: true }]);
  controller.abort();
  await loading;
  const bytes = storedFiles().reduce((sum, file) => sum + statSync(file).size, 0);
  expect(await cache.unfinished()).toEqual([{ key: url, source: url, bytes, active: false }]);
  await cache.delete(url);
  expect(storedFiles()).toEqual([]);
});

test("a download that has just been aborted can be cleared at once", async () => {
  host.quirks.stallAt = CUT;
  const controller = new AbortController();
  const loading = load(url, { signal: controller.signal, threads: 1 }).catch(() => undefined);
  await savedUpToCut();
  controller.abort();
  expect(await publicCache.unfinished()).toMatchObject([{ active: false }]);
  await Promise.all([loading, publicCache.clear()]);
  expect(storedFiles()).toEqual([]);
});

test("identify() names the entry that a load makes, and nothing for what is not cached", async () => {
  const loads: [string, LoadOptions][] = [
    [`${host.url}/llama/`, { quantize: "q4_0" }],
    [`${host.url}/llama/`, {}],
    [url, { quantize: "q4_0" }],
  ];
  for (const [source, options] of loads) (await load(source, { ...options, threads: 1 })).dispose();
  expect(await cache.list()).toMatchObject(loads.map((each) => publicCache.identify(...each) ?? {}));
  expect(loads.map((each) => publicCache.identify(...each)?.key)).toEqual([
    `${host.url}/llama/#q4_0`,
    `${host.url}/llama/#q8_0`,
    url,
  ]);
  expect(publicCache.identify("pythia-14m")?.source).toMatch(/^hf:EleutherAI\/pythia-14m@cf967c0a/);
  for (const source of [LLAMA_FOLDER, new Blob(), { table: {} }])
    expect(publicCache.identify(source)).toBeUndefined();
});

test("the command fails on a read-only cache, and names it", async () => {
  await feedOf(url);
  // Root may delete anything, so the command runs as another user, from a place which that user can read.
  const home = temporaryFolder();
  copyFileSync(CLI, join(home, "cli.mjs"));
  chmodSync(home, 0o755);
  chmodSync(folder, 0o555);
  const asUser = ["--import", "data:text/javascript,if (process.getuid() === 0) process.setuid(65534)"];
  const runs = await Promise.all(
    [["clear"], ["delete", url]].map(
      (args) => start(process.execPath, [...asUser, "cli.mjs", "cache", ...args], home).ended,
    ),
  );
  chmodSync(folder, 0o700);
  for (const { code, stderr } of runs) {
    expect(stderr).toContain(`Cannot delete from the cache (${folder}): EACCES`);
    expect(code).toBe(1);
  }
  expect(await cache.list()).toHaveLength(1);
});

test("clear() removes unfinished downloads too, and no one else's files", async () => {
  await feedOf(`${host.url}/llama/`);
  await abortMidway(url);
  writeFileSync(join(folder, "notes.json"), "");
  await cache.clear();
  expect(readdirSync(folder)).toEqual(["notes.json"]);
});

test("a folder that cannot be made leaves the load uncached", async () => {
  writeFileSync(join(folder, "file"), "");
  vi.stubEnv("NEXTWORD_MODEL_CACHE", join(folder, "file", "models"));
  expect(await feedOf(url)).toMatchObject({ cached: false, totals: [LLAMA_GGUF.length] });
  expect(await cache.list()).toEqual([]);
});

test("the lock of a process that was killed runs out", async () => {
  writeFileSync(join(folder, "x-lock"), "");
  await expect(diskStorage(folder).lock("x", AbortSignal.timeout(50))).rejects.toMatchObject({
    name: "TimeoutError",
  });
  utimesSync(join(folder, "x-lock"), 0, 0);
  const unlock = await diskStorage(folder).lock("x", new AbortController().signal);
  unlock();
  expect(storedFiles()).toEqual([]);
});

describe("the names of one model on the hub", () => {
  const WEIGHTS = "model.safetensors";
  const feed = (source: string, options = {}): ReturnType<typeof feedOf> =>
    feedOf(source, { hubUrl: host.url, ...options });
  const probe = (source: string): Promise<unknown> =>
    probeSource(resolveSource(source, { hubUrl: host.url }), { ...scriptUrls, quantize: "stored" });

  beforeEach(() => {
    for (const revision of ["main", "v1"]) {
      Object.assign(host.files, checkpointFiles(`/a/b/resolve/${revision}/`));
      host.files[`/a/b/resolve/${revision}/m.gguf`] = LLAMA_GGUF;
      for (const name of [WEIGHTS, "m.gguf"]) host.files[`/a/b/raw/${revision}/${name}`] = "Not in Git LFS";
    }
  });

  test.each(["", "/m.gguf"])("share one copy of a/b%s, and each outlives the other", async (file) => {
    const { parts } = await feed(`hf:a/b@v1${file}`);
    host.quirks.stallAt = CUT; // No second download could end.
    expect(await probe(`hf:a/b${file}`)).toEqual({ downloadBytes: 0, cached: false });
    await expectBytes(feed(`hf:a/b${file}`), parts[0]);
    expect(storedFiles(/(?<!json)$/)).toHaveLength(1);
    const [first, second] = await cache.list();
    expect([first?.sameAs, second?.sameAs]).toEqual([undefined, first?.key]);

    await cache.delete((await cache.list()).find(({ source }) => source.includes("@v1"))?.key ?? "");
    host.requests.length = 0;
    await expectBytes(feed(`hf:a/b${file}`), parts[0]);
    expect(host.requests).toEqual([]);
    expect(await cache.unfinished()).toEqual([]);
    await cache.delete(first?.key ?? "");
    expect(storedFiles()).toEqual([]);
  });

  test("part ways when one of them moves on to other weights", async () => {
    const { parts } = await feed("hf:a/b");
    await feed("hf:a/b@v1");
    (host.files[`/a/b/resolve/main/${WEIGHTS}`] as Buffer).fill(1, CUT, CUT + 4);
    const moved = await feed("hf:a/b", { cache: "refresh" });
    expect(moved.parts.map(sha256)).not.toEqual(parts.map(sha256));
    host.quirks.status = 503;
    await expectBytes(feed("hf:a/b@v1"), parts[0]);
    await expectBytes(feed("hf:a/b"), moved.parts[0]);
  });

  test.each<[string, object, () => void]>([
    ["other weights", {}, () => (host.files[`/a/b/resolve/main/${WEIGHTS}`] as Buffer).fill(1, CUT, CUT + 4)],
    ["a further file", {}, () => Object.assign(host.files, { "/a/b/resolve/main/chat_template.jinja": "x" })],
    ["another type", { quantize: "f32" }, () => undefined],
  ])("share nothing if one has %s", async (_, options, change) => {
    await feed("hf:a/b@v1");
    change();
    const { parts, progress } = await feed("hf:a/b", options);
    expect(progress.at(-1)?.phase).toBe("download");
    expect(parts.map(sha256)).toEqual((await feed("hf:a/b", { ...options, cache: false })).parts.map(sha256));
  });

  test.each(["", "/m.gguf"])("do not share a damaged copy of a/b%s", async (file) => {
    const { parts } = await feed(`hf:a/b@v1${file}`);
    const [stored = ""] = storedFiles(/gguf$|-[\da-f]{32}$/);
    writeFileSync(stored, readFileSync(stored).fill(0, 0, 4));
    const write = (chunk: Uint8Array): void => {
      if (isFirst && chunk[0] === 0) throw new NextwordError("bad-model", "No GGUF file");
      isFirst = false;
    };
    let isFirst = true;
    await feedOf(`hf:a/b${file}`, { hubUrl: host.url }, { write });
    await expectBytes(feed(`hf:a/b${file}`), parts[0]);
  });
});
