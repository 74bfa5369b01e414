import { mkdirSync, openAsBlob, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { load } from "nextword";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import catalog from "../../models/catalog.json" with { type: "json" };
import { resolveSource } from "../../web/lib/sources/resolve.ts";
import { probeSource } from "../../web/lib/sources/stream-model.ts";
import {
  checkpointFiles,
  LLAMA_FOLDER,
  LLAMA_GGUF,
  LLAMA_GGUF_PATH,
  type Quirks,
  sha256,
  startModelHost,
  temporaryFolder,
} from "../support/model-host.ts";
import { feedOf, scriptUrls } from "../support/source-feed.ts";

const REPO = "/owner/llama/resolve/main/";

async function hashes(...args: Parameters<typeof feedOf>): Promise<string[]> {
  return (await feedOf(...args)).parts.map(sha256);
}

function failure(code: string, message: RegExp): object {
  return { name: "NextwordError", code, message: expect.stringMatching(message) };
}

beforeEach(() => void vi.stubEnv("NEXTWORD_MODEL_CACHE", temporaryFolder()));

describe("resolveSource", () => {
  test.each([
    ["hf:a/b", "a/b/resolve/main/"],
    ["hf:a/b.5@v1/q4/x y#.gguf", "a/b.5/resolve/v1/q4/x%20y%23.gguf"],
    ["hf:a/b@refs/pr/7/x.gguf", "a/b/resolve/refs%2Fpr%2F7/x.gguf"],
    ["https://huggingface.co/a/b", "a/b/resolve/main/"],
    ["https://huggingface.co/a/b/tree/dev", "a/b/resolve/dev/"],
    ["https://huggingface.co/a/b/resolve/main/x.gguf?download=true", "a/b/resolve/main/x.gguf"],
  ])("%s is on the hub", (source, path) => {
    expect(resolveSource(source)).toMatchObject({ url: `https://huggingface.co/${path}`, hub: {} });
  });

  test("a name of the catalog is its pinned revision, unless it is written as a path or is on disk", () => {
    const folder = temporaryFolder();
    const before = process.cwd();
    process.chdir(folder);
    onTestFinished(() => process.chdir(before));
    const onDisk = (path: string) => ({ url: pathToFileURL(path).href });
    expect(resolveSource("gpt2")).toMatchObject({
      url: "https://huggingface.co/openai-community/gpt2/resolve/607a30d783dfa663caf39e06633721c8d4cfcd7e/",
    });
    for (const path of ["./gpt2", "gpt2/", "gpt2.gguf", "gpt3"])
      expect(resolveSource(path)).toMatchObject(onDisk(path));
    mkdirSync("gpt2");
    expect(resolveSource("gpt2")).toMatchObject(onDisk("gpt2"));
  });

  test.each([["hf:gpt2"], ["hf:a/b/../c"], ["hf:a/b@"], [""], [[]], [7], [null], [{}], [["x"]], ["http://"]])(
    "%j is refused",
    (source) => {
      expect(() => resolveSource(source as string)).toThrow(
        expect.objectContaining({ code: "invalid-argument" }),
      );
    },
  );

  test.each(["app://bundle/m.gguf", "hg:owner/name"])(
    "%s is left to fetch(), and the error says so",
    async (source) => {
      const message = `Found no model at ${source}. Check the name, and that fetch() can read ${source.split(":")[0]}: URLs here.`;
      await expect(load(source)).rejects.toMatchObject({ code: "bad-model", message });
    },
  );

  test("a Blob that cannot reach the worker is refused", async () => {
    const blob = await openAsBlob(LLAMA_GGUF_PATH);
    expect(() => resolveSource(blob)).toThrow("Pass the file's path");
  });

  test("a /blob/ page gets the file's real address", () => {
    expect(() => resolveSource("https://huggingface.co/a/b/blob/main/x.gguf")).toThrow(
      "Load https://huggingface.co/a/b/resolve/main/x.gguf instead",
    );
  });
});

describe("a GGUF file", () => {
  test("arrives whole from a path, a file: URL, a Blob, a File and a folder that holds only it", async () => {
    const folder = temporaryFolder();
    writeFileSync(join(folder, "a #1%.gguf"), LLAMA_GGUF);
    const blobs = [new Blob([LLAMA_GGUF]), [new File([LLAMA_GGUF], "x.gguf")]];
    for (const source of [LLAMA_GGUF_PATH, pathToFileURL(LLAMA_GGUF_PATH), folder, ...blobs]) {
      expect(await hashes(source)).toEqual([sha256(LLAMA_GGUF)]);
    }
  });

  test.each<Quirks>([
    {},
    { ignoresRanges: true, noLength: true },
    { gzip: true },
    { maxRangeBytes: 100_000 },
    { missing: "html" },
  ])("arrives whole from a server with %j", async (quirks) => {
    const host = await startModelHost({ "/download": LLAMA_GGUF }, quirks);
    const { parts, totals, progress } = await feedOf(`${host.url}/download?id=1`);
    expect(parts.map(sha256)).toEqual([sha256(LLAMA_GGUF)]);
    expect(totals).toEqual([quirks.gzip || quirks.noLength ? undefined : LLAMA_GGUF.length]);
    expect(progress.at(-1)).toEqual({
      phase: "download",
      loaded: LLAMA_GGUF.length,
      total: LLAMA_GGUF.length,
    });
  });

  test("arrives whole from a Blob that takes several reads", async () => {
    const bytes = Buffer.alloc(9_000_001, "seven b");
    expect(await hashes(new Blob([bytes]))).toEqual([sha256(bytes)]);
  });

  test.each([
    ["<!DOCTYPE html>\n<title>An app</title>", /HTML/],
    ["version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", /Git LFS pointer/],
    ["tjgg".padEnd(64, "\0"), /GGML/],
    ["", /empty/],
    [LLAMA_GGUF.subarray(0, 300_000), /cut off/],
  ])("that is something else (%#) is called what it is, and is not cached", async (content, message) => {
    const host = await startModelHost({ "/x.gguf": content }, { noLength: true });
    await expect(load(`${host.url}/x.gguf`, { threads: 1 })).rejects.toMatchObject(
      failure("bad-model", message),
    );
    expect(readdirSync(process.env.NEXTWORD_MODEL_CACHE as string)).toEqual([]);
  });

  test("that is split comes in order, whichever part is named or picked first", async () => {
    const parts = {
      "m-00002-of-00003.gguf": "two",
      "m-00003-of-00003.gguf": "three",
      "m-00001-of-00003.gguf": "one",
    };
    const host = await startModelHost(
      Object.fromEntries(Object.entries(parts).map(([name, text]) => [`/${name}`, text])),
    );
    const picked = Object.entries(parts).map(([name, text]) => new File([text], name));
    for (const source of [`${host.url}/m-00002-of-00003.gguf`, picked]) {
      expect((await feedOf(source)).parts.map(String)).toEqual(["one", "two", "three"]);
    }
    await expect(feedOf(picked.slice(1))).rejects.toMatchObject(
      failure("bad-model", /m-00002-of-00003.gguf is missing/),
    );
  });

  test("that is cut into pieces is joined, and a missing piece is named before any is read", async () => {
    const host = await startModelHost({ "/m.gguf.part1of2": "ab" }, { missing: "html" });
    const write = vi.fn();
    await expect(feedOf(`${host.url}/m.gguf.part1of2`, {}, { write })).rejects.toThrow(
      "m.gguf.part2of2 is missing",
    );
    expect(write).not.toHaveBeenCalled();
    host.files["/m.gguf.part2of2"] = "c";
    expect((await feedOf(`${host.url}/m.gguf.part1of2`)).parts.map(String)).toEqual(["abc"]);
  });
});

describe("a checkpoint", () => {
  test.each<Quirks>([
    {},
    { ignoresRanges: true, noLength: true },
    { gzip: true },
    { missing: "html" },
    { missing: 403 },
    { anonymous: true },
  ])("converts from a server with %j as it does from disk", async (quirks) => {
    const expected = await hashes(LLAMA_FOLDER);
    const host = await startModelHost(checkpointFiles("/llama/"), quirks);
    for (const path of ["/llama", "/llama/", "/llama/config.json", "/llama/model.safetensors"]) {
      expect(await hashes(host.url + path, { cache: path === "/llama" })).toEqual(expected);
    }
  });

  test("says what a folder lacks, or holds instead", async () => {
    const pick = (...names: string[]): File[] => names.map((name) => new File(["{}"], name));
    await expect(feedOf(pick("model.safetensors"))).rejects.toMatchObject(
      failure("bad-model", /no config.json/),
    );
    await expect(feedOf(pick("config.json", "pytorch_model.bin"))).rejects.toMatchObject(
      failure("unsupported", /\.bin/),
    );
    await expect(feedOf(pick("b.gguf", "a.gguf"))).rejects.toMatchObject(
      failure("invalid-argument", /a.gguf, b.gguf/),
    );
    await expect(feedOf(join(LLAMA_FOLDER, "absent"))).rejects.toMatchObject(
      failure("bad-model", /no model at .*absent/),
    );
    const host = await startModelHost({}, { missing: "html" });
    await expect(feedOf(`${host.url}/m/`)).rejects.toMatchObject(failure("bad-model", /HTML page/));
  });
});

describe("the hub", () => {
  test("gets the token, and the host that it redirects to does not", async () => {
    const cdn = await startModelHost(checkpointFiles(REPO));
    const hub = await startModelHost({}, { redirectTo: cdn.url });
    const options = { hubUrl: hub.url, hubToken: "hf_secret" };
    expect(await hashes("hf:owner/llama", options)).toEqual(await hashes(LLAMA_FOLDER));
    await feedOf(cdn.url + REPO, options);
    expect(new Set(hub.requests.map((request) => request.authorization))).toEqual(
      new Set(["Bearer hf_secret"]),
    );
    expect(new Set(cdn.requests.map((request) => request.authorization))).toEqual(new Set([undefined]));
  });

  test.each([
    [401, /misspelt.*private or gated/],
    [403, /accept its terms/],
    [404, /no config.json in hf:owner\/llama \(HTTP 404\)/],
    [429, /in 7 seconds/],
    [503, /HTTP 503.*later/],
  ])("answering %i gets its own message", async (status, message) => {
    const hub = await startModelHost({}, { status });
    await expect(feedOf("hf:owner/llama", { hubUrl: hub.url })).rejects.toMatchObject(
      failure("network", message),
    );
  });

  test.each([
    [429, { RateLimit: '"resolvers";r=0;t=55' }, /in 55 seconds/],
    [
      401,
      { "X-Error-Code": "GatedRepo" },
      /is gated.*terms at http.*\/owner\/llama and pass a valid hubToken/,
    ],
  ])("answering %i with %j is understood", async (status, statusHeaders, message) => {
    const hub = await startModelHost({}, { status, statusHeaders });
    await expect(feedOf("hf:owner/llama", { hubUrl: hub.url })).rejects.toMatchObject(
      failure("network", message),
    );
  });

  test("a long list of GGUF files leads with those that run, and says how many it leaves out", async () => {
    const types =
      "BF16 IQ1_S IQ2_M IQ3_XXS IQ4_XS Q2_K Q3_K_M Q4_0 Q4_0_4_4 Q4_1 Q4_K_M Q5_K_M Q6_K Q8_0 UD-Q4_K_XL";
    const names = ["mmproj-F16.gguf", ...types.split(" ").map((type) => `m-${type}.gguf`)];
    const { message } = await feedOf(names.map((name) => new File([], name))).catch((error) => error);
    expect(message).toContain(
      "Name one: m-Q4_0.gguf, m-Q8_0.gguf, m-Q4_K_M.gguf, m-BF16.gguf, m-IQ4_XS.gguf",
    );
    expect(message).toContain("m-UD-Q4_K_XL.gguf, m-IQ1_S.gguf (not supported), and 4 more.");
  });

  test("a hash that /raw/ will not give comes from the API, and one that neither gives is warned of", async () => {
    const siblings = [{ rfilename: "q 4/m.gguf", lfs: { sha256: "0".repeat(64) } }];
    const api = "/api/models/owner/llama/revision/main";
    const files = { [`${REPO}q 4/m.gguf`]: LLAMA_GGUF, [api]: JSON.stringify({ siblings }) };
    const hub = await startModelHost(files, { status: 429, statusFor: "/raw/" });
    const warn = vi.spyOn(console, "warn").mockImplementation(() => undefined);
    onTestFinished(() => warn.mockRestore());
    const loading = (): Promise<unknown> => feedOf("hf:owner/llama/q 4/m.gguf", { hubUrl: hub.url });
    await expect(loading()).rejects.toThrow("arrived damaged");
    expect(warn).not.toHaveBeenCalled();
    delete hub.files[api];
    await loading();
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/m\.gguf.*is not checked/)]]);
  });

  test("a malformed token is refused without being quoted", async () => {
    const hub = await startModelHost({});
    const loading = feedOf("hf:owner/llama", { hubUrl: hub.url, hubToken: "hf_se\ncret" });
    await expect(loading).rejects.toMatchObject(failure("invalid-argument", /^(?!.*hf_se).*hubToken/s));
  });

  test("a repository of GGUF files lists them, and one of .bin files says so", async () => {
    const siblings = ["q8.gguf", "README.md", "q4.gguf"].map((rfilename) => ({ rfilename }));
    const hub = await startModelHost({
      "/api/models/owner/gguf/revision/main": JSON.stringify({ siblings }),
      "/owner/old/resolve/main/config.json": "{}",
      "/owner/old/resolve/main/pytorch_model.bin": "PK",
    });
    await expect(feedOf("hf:owner/gguf", { hubUrl: hub.url })).rejects.toThrow("Name one: q4.gguf, q8.gguf.");
    await expect(feedOf("hf:owner/old", { hubUrl: hub.url })).rejects.toMatchObject(
      failure("unsupported", /PyTorch/),
    );
  });

  test("a download must have the hash of its Git LFS pointer", async () => {
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${sha256(LLAMA_GGUF)}\nsize 1\n`;
    const damaged = Buffer.from(LLAMA_GGUF).fill(1, 400_000, 400_004);
    const hub = await startModelHost({ [`${REPO}m.gguf`]: damaged, "/owner/llama/raw/main/m.gguf": pointer });
    const finish = vi.fn();
    const loading = (): Promise<unknown> => feedOf("hf:owner/llama/m.gguf", { hubUrl: hub.url }, { finish });
    await expect(loading()).rejects.toMatchObject(failure("bad-model", /arrived damaged/));
    expect(finish).not.toHaveBeenCalled();
    hub.files[`${REPO}m.gguf`] = LLAMA_GGUF;
    expect(await loading()).toMatchObject({ cached: true });
  });

  test.each(catalog.models)("other weights are refused as $name", async ({ source, sha256: expected }) => {
    const hub = await startModelHost(
      checkpointFiles(`/${source.slice("hf:".length).replace("@", "/resolve/")}/`),
    );
    await expect(feedOf(source, { hubUrl: hub.url })).rejects.toThrow(`not ${expected}`);
  });
});

test("probing gives the size of the weights, and nothing once they are cached", async () => {
  const files = checkpointFiles("/llama/");
  const host = await startModelHost({ ...files, "/m.gguf": LLAMA_GGUF });
  const probe = (path: string): Promise<unknown> => probeSource(resolveSource(host.url + path), scriptUrls);
  expect(await probe("/llama/")).toEqual({
    downloadBytes: files["/llama/model.safetensors"]?.length,
    cached: false,
  });
  expect(await probe("/m.gguf")).toEqual({ downloadBytes: LLAMA_GGUF.length, cached: false });
  await feedOf(`${host.url}/m.gguf`);
  expect(await probe("/m.gguf")).toEqual({ downloadBytes: 0, cached: true });
});

test("other weights are not loaded in place of the ones that the source names", async () => {
  await expect(load(join(LLAMA_FOLDER, "tuned.safetensors"), { threads: 1 })).rejects.toMatchObject(
    failure("invalid-argument", /model.safetensors, not tuned.safetensors/),
  );
  using model = await load(join(LLAMA_FOLDER, "model.safetensors"), { threads: 1 });
  expect(model.info.architecture).toBe("llama");
});

test("bytes as a source get the way to pass them, and a value of the wrong class is named", async () => {
  for (const bytes of [LLAMA_GGUF, new ArrayBuffer(8)]) {
    await expect(load(bytes as never)).rejects.toMatchObject(failure("invalid-argument", /new Blob/));
  }
  await expect(load(LLAMA_FOLDER, new Map() as never)).rejects.toMatchObject(
    failure("invalid-argument", /plain object, not an instance of Map/),
  );
});
