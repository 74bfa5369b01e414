import { once } from "node:events";
import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "nextword";
import { beforeEach, describe, expect, test, vi } from "vitest";
import catalog from "../../models/catalog.json" with { type: "json" };
import { fileThatThinks } from "../support/chat-models.ts";
import { CLI, runCli, start, startCli } from "../support/cli.ts";
import { examples } from "../support/docs.ts";
import {
  checkpointFiles,
  LLAMA_EXPECTED,
  LLAMA_FOLDER,
  LLAMA_GGUF,
  LLAMA_GGUF_PATH,
  sha256,
  startModelHost,
  temporaryFolder,
} from "../support/model-host.ts";
import { ROOT } from "../support/paths.ts";
import { tinyModel } from "../support/tiny-models.ts";

const MODEL = ["--model", LLAMA_GGUF_PATH, "--threads", "1"];
let folder: string;

beforeEach(() => {
  folder = temporaryFolder();
  vi.stubEnv("NEXTWORD_MODEL_CACHE", temporaryFolder());
});

test.each(["generate", "convert", "site", "cache"])("%s has a help", async (name) => {
  expect(await runCli(name, "--help")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`Usage: nextword ${name}`),
  });
});

test("a thought goes to stderr, and the answer to stdout", async () => {
  const path = join(folder, "thinks.gguf");
  writeFileSync(path, await fileThatThinks("template").bytes());
  // With no weights, a greedy model repeats its first token, which is "!".
  const flags = ["Hi", "-m", path, "--threads", "1", "-t", "0", "-n", "10", "--choice", "yes"];
  expect(await runCli("generate", ...flags, "--thinking", "on")).toMatchObject({
    code: 0,
    stdout: "yes\n",
    stderr: expect.stringMatching(/^!+\n\n\d+ tokens/m),
  });
});

test("help takes a command's name", async () => {
  expect((await runCli("help", "study")).stdout).toContain("Usage: nextword study");
});

test.each([
  [["frobnicate"], 2, /Unknown command/],
  [["generate", "x", "--top_p", "1"], 2, /--top_p/],
  [["generate", "x", "--seed", "soon"], 2, /--seed needs a number/],
  [["generate", "two", "words"], 2, /quotes/],
  [["generate", "x", "--top-p", "-0.5", ...MODEL], 2, /--top-p/],
  [["generate", "x", "--model", "absent.gguf"], 1, /no model at .*absent.gguf/],
  [["generate", "x", "--top-logprobs", "2", ...MODEL], 2, /needs --json/],
  [["generate", "x", "--dry-base", "2", ...MODEL], 2, /--dry-base needs --dry-multiplier/],
  [["generate", "x", "--regex", "a", "--choice", "a", ...MODEL], 2, /either --choice or --regex/],
  [["generate", "x", "--regex", "(", ...MODEL], 2, /\(/],
  [["generate", "x", "--quote", ...MODEL], 2, /--quote needs --json-schema/],
  [["generate", "x", "--json-schema", "absent.json", ...MODEL], 2, /Cannot read absent.json/],
  [["generate", "x", "--json-schema", "{type: 1}", ...MODEL], 2, /The schema is not JSON/],
  [["generate", "x", "--regex", "x{30}", "-n", "2", ...MODEL], 2, /--max-tokens leaves room for 2/],
  [["generate", "- item", ...MODEL], 2, /after --/],
  [["convert", "absent", "-o", "absent/model.safetensors"], 2, /checkpoint's file/],
  [["convert", LLAMA_FOLDER], 2, /-o FILE/],
  [["convert", LLAMA_FOLDER, "-o", "."], 2, /regular file/],
  [["convert", LLAMA_FOLDER, "-o", "x", "--type", "q3"], 2, /one of q4_0/],
  [["convert", LLAMA_GGUF_PATH, "-o", "x"], 2, /needs no conversion/],
  [["cache", "delete", "x"], 2, /not in the cache/],
])("%j fails with one line", async (args, code, message) => {
  const { stderr, ...rest } = await runCli(...args, ...(args[0] === "generate" ? ["-q"] : []));
  expect(rest).toEqual({ code, stdout: "" });
  expect(stderr).toMatch(/^nextword: .*\n$/);
  expect(stderr).toMatch(message);
});

describe("generate", () => {
  test("holds its text to choices, a pattern or a schema", async () => {
    const write = async (...flags: string[]) =>
      (await runCli("generate", "ab", "--seed", "1", "-n", "30", ...flags, ...MODEL)).stdout;
    expect(await write("--choice", "yes", "--choice", "no")).toMatch(/^(yes|no)\n$/);
    expect(await write("--regex", "\\d{3}-[a-f]")).toMatch(/^\d{3}-[a-f]\n$/);
    expect(await write("--json-schema", '{"type": "boolean"}')).toMatch(/^(true|false)\n$/);
    const file = join(folder, "schema.json");
    writeFileSync(file, '\ufeff{\r\n "type": "string", "minLength": 2\r\n}\r\n');
    expect(await write("--json-schema", file, "--quote")).toBe('"ab"\n');
  });

  test("passes on DRY and top-n-sigma, and reads CRLF and CR on stdin as LF", async () => {
    const flags = [
      "--dry-multiplier",
      "3",
      "--dry-base",
      "2",
      "--dry-allowed-length",
      "0",
      "--dry-breaker",
      "e",
      "--top-n-sigma",
      "1",
    ];
    const run = startCli("generate", "--seed", "4", "-n", "40", "--ignore-eos", ...flags, ...MODEL);
    run.child.stdin.end("The keeper\r\nclimbed\rup\r\n");
    using model = await load(LLAMA_GGUF_PATH, { threads: 1 });
    const dry = { multiplier: 3, base: 2, allowedLength: 0, breakers: ["e"] };
    const { text } = await model.generate("The keeper\nclimbed\nup", {
      seed: 4,
      maxTokens: 40,
      ignoreEos: true,
      dry,
      topNSigma: 1,
    });
    expect((await run.ended).stdout).toBe(`${text}\n`);
  });

  test("gives the reference's tokens from what convert wrote, with the prompt on stdin", async () => {
    const file = join(folder, "new", "m.gguf");
    expect(await runCli("convert", LLAMA_FOLDER, "--type", "f32", "-o", file)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("100%"),
    });
    const run = startCli("generate", "-m", file, "--precision", "f32", "-t", "0", "-n", "24", "--json");
    run.child.stdin.end(LLAMA_EXPECTED.prompt);
    const lines = (await run.ended).stdout.trim().split("\n");
    expect(lines.map((line) => JSON.parse(line).id)).toEqual(LLAMA_EXPECTED.greedy.ids);
  });

  test.each([
    ["echo", Buffer.from(`${LLAMA_EXPECTED.prompt}\n`)],
    ["a UTF-16 file", Buffer.from(`\ufeff${LLAMA_EXPECTED.prompt}\r\n`, "utf16le")],
  ])("gives the reference's tokens for a prompt from %s", async (_, bytes) => {
    const run = startCli("generate", ...MODEL, "--precision", "F32", "-t", "0", "-n", "24", "--json");
    run.child.stdin.end(bytes);
    const lines = (await run.ended).stdout.trim().split("\n");
    expect(lines.map((line) => JSON.parse(line).id)).toEqual(LLAMA_EXPECTED.greedy.ids);
  });

  test("reads \\n in a stop string as a line break", async () => {
    const { vocab } = JSON.parse(readFileSync(join(LLAMA_FOLDER, "tokenizer.json"), "utf8")).model;
    const lineBreaks = ["--logit-bias", `${vocab.Ċ}=1000`, "-n", "3"];
    const { stderr } = await runCli("generate", "The", ...MODEL, ...lineBreaks, "--stop", "\\n\\n");
    expect(stderr).toMatch(/2 tokens.*ended by stop/);
  });

  test("reports a seed with which the library gives the same text", async () => {
    const flags = [
      "--top-k",
      "20",
      "--presence-penalty",
      "-0.5",
      "--logit-bias",
      "0=-100",
      "--order",
      "top-k,temperature",
      "-t",
      "2",
    ];
    const { stdout, stderr } = await runCli("generate", "The", ...MODEL, "-n", "20", ...flags);
    const seed = Number(/20 tokens.*tokens\/s.*seed (\d+)/.exec(stderr)?.[1]);
    using model = await load(LLAMA_GGUF_PATH, { threads: 1 });
    const options = {
      topK: 20,
      presencePenalty: -0.5,
      logitBias: { 0: -100 },
      temperature: 2,
      maxTokens: 20,
      seed,
    };
    expect(stdout).toBe(
      `${(await model.generate("The", { ...options, order: ["topK", "temperature"] })).text}\n`,
    );
  });

  test("ends quietly when its reader leaves", async () => {
    const run = startCli("generate", "The", ...MODEL, "--ignore-eos", "-q");
    run.child.stdout.destroy();
    expect(await run.ended).toMatchObject({ code: 0, stderr: "" });
  });

  test("leaves a download that resumes, and no lock, after Ctrl-C", async () => {
    const host = await startModelHost({ "/m.gguf": LLAMA_GGUF }, { stallAt: 200_000 });
    const args = ["generate", "The", "-m", `${host.url}/m.gguf`, "-n", "1"];
    const run = startCli(...args);
    const cache = process.env.NEXTWORD_MODEL_CACHE as string;
    await vi.waitUntil(
      () => readdirSync(cache).some((file) => statSync(join(cache, file)).size === 200_000),
      60_000,
    );
    run.child.kill("SIGINT");
    expect(await run.ended).toMatchObject({ code: 130 });
    expect(readdirSync(cache).filter((file) => !file.endsWith(".source"))).toHaveLength(1);
    expect((await runCli("cache")).stderr).toContain(`unfinished download takes 0.2 MB: ${host.url}/m.gguf`);
    host.recover();
    expect(await runCli(...args)).toMatchObject({ code: 0 });
    expect(host.requests.at(-1)?.start).toBe(200_000);
  });
});

test("convert keeps the old file, and leaves no other, after Ctrl-C", async () => {
  const host = await startModelHost(checkpointFiles("/llama/"), { stallAt: 200_000 });
  writeFileSync(join(folder, "m.gguf"), "old");
  const run = startCli("convert", `${host.url}/llama/`, "-o", join(folder, "m.gguf"));
  await once(run.child.stderr, "data");
  expect(readdirSync(folder).filter((name) => name.endsWith(".tmp"))).toHaveLength(1);
  run.child.kill("SIGINT");
  expect(await run.ended).toMatchObject({ code: 130 });
  expect(readdirSync(folder)).toEqual(["m.gguf"]);
  expect(readFileSync(join(folder, "m.gguf"), "utf8")).toBe("old");
});

test.each([
  ["convert", ["-o", "models/m.gguf"]],
  ["site", [".", "-m"]],
])("%s removes what a killed run left, and nothing of a run that goes on", async (command, flags) => {
  const host = await startModelHost(checkpointFiles("/llama/"), { stallAt: 200_000 });
  const run = (source: string) => start(process.execPath, [CLI, command, ...flags, source], folder);
  const unfinished = () => readdirSync(join(folder, "models")).filter((name) => name.endsWith(".tmp"));
  const stalled = startCli("convert", `${host.url}/llama/`, "-o", join(folder, "models", "other.gguf"));
  await once(stalled.child.stderr, "data");
  const [own] = unfinished();
  expect(own).toMatch(/^nextword-unfinished-/);

  const elsewhere = (pid: string) => `nextword-unfinished-00000000-${pid}-00000000.tmp`;
  for (const name of [elsewhere("1"), elsewhere("2"), "mine.tmp"])
    writeFileSync(join(folder, "models", name), "");
  for (const name of [elsewhere("1"), "mine.tmp"]) utimesSync(join(folder, "models", name), 0, 0);
  expect(await run(LLAMA_FOLDER).ended).toMatchObject({ code: 0 });
  expect(unfinished().sort()).toEqual(["mine.tmp", elsewhere("2"), own]);

  stalled.child.kill("SIGKILL");
  await stalled.ended;
  expect(await run(LLAMA_FOLDER).ended).toMatchObject({ code: 0 });
  expect(unfinished().sort()).toEqual(["mine.tmp", elsewhere("2")]);
});

test("cache deletes a model by the catalog name that it was loaded by", async () => {
  const { name, source } = catalog.models[0] as { name: string; source: string };
  // Only model.safetensors has a hash in the catalog, so the small model goes in as a shard.
  const repository = `/${source.slice("hf:".length).replace("@", "/resolve/")}/`;
  const { [`${repository}model.safetensors`]: weights, ...others } = checkpointFiles(repository);
  const hub = await startModelHost({
    ...others,
    [`${repository}part.safetensors`]: weights ?? "",
    [`${repository}model.safetensors.index.json`]: '{"weight_map": {"all": "part.safetensors"}}',
  });
  vi.stubEnv("HF_ENDPOINT", hub.url);
  expect(await runCli("generate", "x", "-m", name, "-n", "1", "--threads", "1")).toMatchObject({ code: 0 });
  expect(await runCli("cache", "delete", name)).toMatchObject({ code: 0 });
  expect(readdirSync(process.env.NEXTWORD_MODEL_CACHE as string)).toEqual([]);
});

describe("site", () => {
  const models = (): string[] => readdirSync(join(folder, "models")).sort();

  test("cuts the model to size, and an update replaces only its own files", async () => {
    await runCli("site", folder, "--model", LLAMA_GGUF_PATH, "--max-file-size", "0.2");
    const pieces = models().map((name) => readFileSync(join(folder, "models", name)));
    expect(pieces.map((piece) => piece.length)).toEqual([200_000, 200_000, LLAMA_GGUF.length - 400_000]);
    expect(sha256(Buffer.concat(pieces))).toBe(sha256(LLAMA_GGUF));

    writeFileSync(join(folder, "models", "notes.txt"), "mine");
    expect(await runCli("site", folder, "--model", tinyModel("gpt2"))).toMatchObject({ code: 0 });
    const { model } = JSON.parse(readFileSync(join(folder, "site.json"), "utf8"));
    expect(models().map((name) => `models/${name}`)).toEqual([model.url, "models/notes.txt"]);
    expect(model).toMatchObject({ name: "gpt2", bytes: statSync(join(folder, model.url)).size });
  });

  test("names what is wrong with its list of files", async () => {
    writeFileSync(join(folder, ".nextword-site.json"), '\ufeff{ "version": "1", "files": [] }');
    expect(await runCli("site", folder, "-m", LLAMA_GGUF_PATH)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/nextword-site.json: its version must be a number.* not "1"/),
    });
  });

  test("publishes no file that does not load, and overwrites no other site", async () => {
    writeFileSync(join(folder, "index.html"), "<!doctype html><title>Mine</title>");
    expect(await runCli("site", folder, "-m", LLAMA_GGUF_PATH)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("overwritten"),
    });
    const page = join(folder, "index.html");
    folder = temporaryFolder();
    expect(await runCli("site", folder, "-m", page)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("HTML"),
    });
    expect(readdirSync(folder, { recursive: true })).toEqual(["models"]);
  });
});

describe("the examples in the docs", () => {
  /** Runs shell commands, with a small model in the hub's place. */
  async function expectToRun(commands: string[]): Promise<void> {
    const repository = "/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/";
    const template = "{% for m in messages %}<|im_start|>{{ m.content }}<|im_end|>{% endfor %}";
    const hub = await startModelHost({
      ...checkpointFiles(repository),
      [`${repository}chat_template.jinja`]: template,
    });
    vi.stubEnv("HF_ENDPOINT", hub.url);
    const script = ['nextword() { "$0" "$CLI" "$@"; }; CLI=$1', ...commands].join("\n");
    const { code, stderr } = await start("sh", ["-ec", script, process.execPath, CLI], folder).ended;
    expect(code, stderr).toBe(0);
    expect(stderr).toContain("Wrote");
  }

  test.each(["docs/generating.md", "docs/deploying.md"])("of %s run", (page) =>
    // tests/package runs the one that needs an installed package.
    expectToRun(examples(page, "sh").filter((code) => !code.includes("esbuild"))),
  );

  test("work with other flags and commands too", () => {
    const source = "hf:HuggingFaceTB/SmolLM2-135M-Instruct";
    return expectToRun([
      `nextword convert ${source} --type q4_0 --no-calibrate -o smol.gguf`,
      'nextword generate "Once" --model smol.gguf --max-tokens 3 --json --top-logprobs 2',
      'nextword generate "Is the sky blue?" --model smol.gguf --chat --choice yes --choice no',
      'echo "It is late." | nextword classify --model smol.gguf --label billing --label "shipping=deliveries"',
      `echo "It costs 49.99." | nextword extract --model smol.gguf --json-schema '{"properties": {"price": {"type": "number"}}}'`,
      'nextword record "The cat sat on the" "Once upon a" --model smol.gguf --depth 6 --max-size 30 -o two.nextword',
      'nextword generate "Once upon a" --model two.nextword --temperature 0',
      `nextword generate "Hello" --model ${source} --max-tokens 5`,
      `nextword cache delete ${source}`,
      "nextword cache clear",
    ]);
  });

  test("of the cache run", async () => {
    const host = await startModelHost({ "/model.gguf": LLAMA_GGUF });
    const script = examples("docs/deploying.md", "js").join("\n").replace("https://example.com", host.url);
    const { stdout } = await start(process.execPath, ["--input-type=module", "-e", script], ROOT).ended;
    expect(stdout).toContain(`${LLAMA_GGUF.length} true`);
    expect(readdirSync(process.env.NEXTWORD_MODEL_CACHE as string)).toEqual([]);
  });
});

test("a Node that is too old is named as the cause, by the library and the command", async () => {
  const oldNode = ["--import", "data:text/javascript,delete process.getBuiltinModule"];
  const script = 'import { load } from "nextword"; await load("model.gguf");';
  for (const args of [
    ["--input-type=module", "-e", script],
    [CLI, "cache"],
  ]) {
    const { stderr } = await start(process.execPath, [...oldNode, ...args], ROOT).ended;
    expect(stderr).toContain("Node 20.16, 22.3 or later");
  }
});
