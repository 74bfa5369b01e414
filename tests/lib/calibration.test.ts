import {
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { load, type Model } from "nextword";
import { afterAll, describe, expect, test } from "vitest";
import { writeOwnText } from "../../web/cli/calibration/own-text.ts";
import { fileWithTemplate, loadForTest } from "../support/chat-models.ts";
import { Checkpoint, WEIGHTS } from "../support/checkpoint.ts";
import { CLI, runCli, start, startCli } from "../support/cli.ts";
import { expectedOf, TINY_MODELS, tinyModel } from "../support/tiny-models.ts";

const scratch = mkdtempSync(join(tmpdir(), "nextword-calibration-"));
afterAll(() => rmSync(scratch, { recursive: true }));
const newFolder = () => mkdtempSync(join(scratch, "case-"));

function textFile(content: string | Uint8Array) {
  const path = join(newFolder(), "text.txt");
  writeFileSync(path, content);
  return path;
}

/** Seeded nonsense, of which a tiny model makes about a token for each character. */
function nonsense(length: number, seed: number) {
  let state = seed;
  return Array.from({ length }, () => {
    state = (state * 48271) % 2147483647;
    return "etaoinshrdlu  cmfwyp,.\né"[state % 24];
  }).join("");
}

const TEXT = nonsense(7000, 1);
const CALIBRATE_ON_TEXT = ["--calibrate", "--calibration-text", textFile(TEXT)];

async function convert(name: string, ...flags: string[]) {
  const file = join(newFolder(), "model.gguf");
  expect(await runCli("convert", tinyModel(name), "-o", file, "-q", ...flags)).toMatchObject({
    code: 0,
    stderr: "",
  });
  expect(readdirSync(join(file, ".."))).toEqual(["model.gguf"]);
  return file;
}

async function evaluate(file: string, name: string, ...rest: string[]) {
  const run = await runCli("evaluate", file, "--against", tinyModel(name), "--json", "-q", ...rest);
  expect(run).toMatchObject({ code: 0, stderr: "" });
  return JSON.parse(run.stdout);
}

/** The log-chances after each token of `text` but the last. */
async function predictions(model: Model, text: string) {
  const whole = await model.createSession(text);
  const ids = whole.tokens.map(({ id }) => id);
  const session = await model.createSession(ids.slice(0, 1));
  const rows: number[][] = [];
  for (const id of ids.slice(1)) {
    const logits = [...(await session.logits())];
    const total = Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit), 0));
    rows.push(logits.map((logit) => logit - total));
    await session.append([id]);
  }
  return { rows, next: ids.slice(1) };
}

const mean = (values: number[]) => values.reduce((a, b) => a + b) / values.length;

/** What `evaluate` should print, worked out token by token from the library's logits. */
async function figuresOf(source: string, name: string, text: string, options = {}) {
  const [model, reference] = await Promise.all([
    load(source, { threads: 1, ...options }),
    load(tinyModel(name), { threads: 1, precision: "f32" }),
  ]);
  const [{ rows, next }, exact] = await Promise.all([predictions(model, text), predictions(reference, text)]);
  const { quantization } = model.info;
  model.dispose();
  reference.dispose();
  const top = (row: number[]) => row.indexOf(Math.max(...row));
  return {
    quantization,
    divergence: mean(
      exact.rows.map((row, i) => row.reduce((sum, p, id) => sum + Math.exp(p) * (p - rows[i][id]), 0)),
    ),
    agreement: mean(rows.map((row, i) => Number(top(row) === top(exact.rows[i])))),
    perplexity: Math.exp(-mean(rows.map((row, i) => row[next[i]]))),
  };
}

describe("calibrating", () => {
  test.each(TINY_MODELS.filter((name) => name !== "qwen35"))(
    "makes %s closer than plain rounding does, on other text",
    async (name) => {
      const file = await convert(name, "--type", "q4_0", ...CALIBRATE_ON_TEXT);
      const other = nonsense(120, 2);
      const calibrated = await figuresOf(file, name, other);
      const plain = await figuresOf(tinyModel(name), name, other, { quantize: "q4_0" });
      expect(calibrated.quantization).toBe("q4_0");
      expect(calibrated.divergence).toBeLessThan(plain.divergence);
    },
  );

  test("rounds Qwen3.5 plainly, and says so", async () => {
    const file = join(newFolder(), "model.gguf");
    const { code, stderr } = await runCli("convert", tinyModel("qwen35"), "-o", file, "--type", "q4_0");
    expect(code).toBe(0);
    expect(stderr).toMatch(/rounded plainly\. Qwen3\.5 cannot be calibrated.*\nWrote .*\(q4_0, /);
    const plain = await convert("qwen35", "--type", "q4_0", "--no-calibrate");
    expect(readFileSync(file).equals(readFileSync(plain))).toBe(true);
  });

  test("rounds plainly where the machine has too little memory", async () => {
    const smallMachine = "data:text/javascript,process.constrainedMemory = () => 1e6";
    const file = join(newFolder(), "model.gguf");
    const command = ["convert", tinyModel("llama"), "-o", file, "-t", "q4_0", "-q"];
    const run = await start(process.execPath, ["--import", smallMachine, CLI, ...command]).ended;
    expect(run).toMatchObject({ code: 0, stderr: expect.stringMatching(/rounded plainly.*too large/) });
    expect(readdirSync(join(file, ".."))).toEqual(["model.gguf"]);
  });

  test("refuses Qwen3.5 under --calibrate, and writes nothing", async () => {
    const folder = newFolder();
    const flags = ["-o", join(folder, "model.gguf"), "--type", "q4_0", "--calibrate"];
    const { code, stderr } = await runCli("convert", tinyModel("qwen35"), ...flags);
    expect(code).toBe(1);
    expect(stderr).toContain("Qwen3.5 cannot be calibrated");
    expect(readdirSync(folder)).toEqual([]);
  });

  test("is the default, writes its own text, and the same bytes on any number of threads", async () => {
    const flags = ["--type", "q5_0", "--threads"];
    const [one, three] = [await convert("qwen3", ...flags, "1"), await convert("qwen3", ...flags, "3")];
    expect(readFileSync(one).equals(readFileSync(three))).toBe(true);
    expect(statSync(one).size).toBeLessThan(
      statSync(await convert("qwen3", "--type", "q5_0", "--no-calibrate")).size,
    );
  });

  test("writes the same chats on any day", async () => {
    const model = await loadForTest(
      fileWithTemplate('{{ strftime_now("%d %B %Y") }}: {{ messages[0].role }}'),
    );
    const writing = { passages: 4, tokens: 40, firstSeed: 1, signal: new AbortController().signal };
    const passages = await writeOwnText(model, { ...writing, onShare() {} });
    expect(await model.detokenize(passages[3])).toContain("1 January 2025: user");
  });

  test("takes text as Windows saves it, and makes a site", async () => {
    const clean = await convert("gpt2", "--type", "q4_0", ...CALIBRATE_ON_TEXT);
    const windows = textFile(Buffer.from(`\ufeff${TEXT.replaceAll("\n", "\r\n")}`, "utf16le"));
    const site = newFolder();
    const flags = ["--model", tinyModel("gpt2"), "--type", "q4_0", "--calibration-text", windows];
    const run = await runCli("site", site, ...flags);
    expect(run.code).toBe(0);
    expect(run.stderr).toMatch(/Calibrating \d+%, about \d+ (s|min) left/);
    const { model } = JSON.parse(readFileSync(join(site, "site.json"), "utf8"));
    expect(readFileSync(join(site, model.url)).equals(readFileSync(clean))).toBe(true);
    expect(readdirSync(join(site, "models"))).toHaveLength(1);
    expect(readdirSync(join(site, "nextword")).join()).not.toMatch(/calibrat/);
  });

  test.each([
    ["writing its text", /Calibrating [5-9]%/],
    ["fitting", /Calibrating [3-9]\d%/],
  ])("stops on Ctrl-C while %s, and leaves the old file alone", async (_phase, sign) => {
    const folder = newFolder();
    const file = join(folder, "model.gguf");
    writeFileSync(file, "old");
    const { child, ended } = startCli("convert", tinyModel("gemma3"), "-o", file, "-t", "q4_0");
    child.stderr.on("data", (text) => !child.killed && sign.test(text) && child.kill("SIGINT"));
    expect(await ended).toMatchObject({ code: 130, stderr: expect.stringContaining("--no-calibrate skips") });
    expect(readdirSync(folder)).toEqual(["model.gguf"]);
    expect(readFileSync(file, "utf8")).toBe("old");
  });

  test.each([
    [["--calibrate"], /needs --type q4_0 or --type q5_0/],
    [["-t", "q4_0", "--calibrate", "--no-calibrate"], /without --no-calibrate/],
    [
      ["-t", "q4_0", "--calibration-text", textFile("Too short.")],
      /has \d+ tokens, and calibration needs 4096/,
    ],
    [["-t", "q4_0", "--calibration-text", join(scratch, "missing.txt")], /Cannot read .*missing\.txt/],
    [["-t", "q4_0", "--calibrate", "--threads", "0"], /--threads must be/],
  ])("refuses %j", async (flags, message) => {
    const folder = newFolder();
    const run = await runCli("convert", tinyModel("llama"), "-o", join(folder, "model.gguf"), ...flags);
    expect(run).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    expect(readdirSync(folder)).toEqual([]);
  });

  test("refuses too little text before it reads the weights", async () => {
    const folder = newFolder();
    for (const [name, bytes] of new Checkpoint("llama").set(WEIGHTS, "damaged").files)
      writeFileSync(join(folder, name), bytes);
    const flags = ["-t", "q4_0", "--calibration-text", textFile(nonsense(3000, 1))];
    const run = await runCli("convert", folder, "-o", join(newFolder(), "model.gguf"), ...flags);
    expect(run).toMatchObject({ code: 2, stderr: expect.stringMatching(/^nextword: .*needs 4096/) });
  });

  test("refuses a model that is too large, from its header alone", async () => {
    let size = 0;
    const wide = new Checkpoint("gpt2").configure({ n_embd: 4096, n_head: 32 }).editHeader((header) => {
      for (const tensor of Object.values(header).filter(({ shape }) => shape)) {
        tensor.shape = tensor.shape.map((extent) => ([64, 192, 256].includes(extent) ? 64 * extent : extent));
        tensor.dtype = "F16";
        const start = size;
        size += tensor.shape.reduce((bytes, extent) => bytes * extent, 2);
        tensor.data_offsets = [start, size];
      }
    });
    const folder = newFolder();
    for (const [name, bytes] of wide.files) writeFileSync(join(folder, name), bytes);
    truncateSync(join(folder, WEIGHTS), 8 + wide.get(WEIGHTS).readUInt32LE(0) + size);
    const run = await runCli(
      "convert",
      folder,
      "-o",
      join(newFolder(), "wide.gguf"),
      "-t",
      "q4_0",
      "--calibrate",
    );
    expect(run).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^nextword: .*too large to calibrate.* GB/),
    });
  });

  test("leaves a GGUF file as it is, and refuses it under --calibrate", async () => {
    const flags = ["--model", join(tinyModel("llama"), "model-f32.gguf"), "-t", "q4_0", "-q"];
    expect(await runCli("site", newFolder(), ...flags)).toMatchObject({ code: 0, stderr: "" });
    expect((await runCli("site", newFolder(), ...flags, "--calibrate")).stderr).toMatch(/needs a checkpoint/);
  });
});

describe("evaluate", () => {
  test("gives the figures that the logits give, and transformers' perplexity", async () => {
    const { prompt, promptLogprobs } = expectedOf("llama");
    const file = await convert("llama", "--type", "q4_0", "--no-calibrate");
    const { source, models } = await evaluate(tinyModel("llama"), "llama", textFile(prompt), "--and", file);
    const [eightBits, figures] = models;
    expect(eightBits.divergence).toBeLessThan(figures.divergence / 10);
    const expected = await figuresOf(file, "llama", prompt);
    expect(figures.bytes).toBe(statSync(file).size);
    expect(figures.divergence).toBeCloseTo(expected.divergence, 5);
    expect(figures.agreement).toBeCloseTo(expected.agreement, 9);
    expect(figures.perplexity / expected.perplexity).toBeCloseTo(1, 4);
    expect(source.perplexity / Math.exp(-mean(promptLogprobs))).toBeCloseTo(1, 3);
  });

  test("prints a table, on text that the source writes", async () => {
    const file = join(tinyModel("llama"), "model-f32.gguf");
    const { stdout } = await runCli("evaluate", file, "--against", tinyModel("llama"), "--passages", "2");
    expect(stdout).toMatch(/^Model +Size +Mean KL +Top-1 agreement +Perplexity\n/);
    expect(stdout).toMatch(/model-f32\.gguf +[\d.]+ MB +0\.0000 ± 0\.0000 +(100\.0|99\.\d)% +[\d.]+\n/);
    expect(stdout).toMatch(/Over 510 predicted tokens\.\n$/);
  });

  test("refuses another vocabulary before the source writes its text", async () => {
    const { code, stderr } = await runCli("evaluate", tinyModel("llama"), "--against", tinyModel("qwen2"));
    expect([code, stderr]).toEqual([2, expect.stringMatching(/different vocabularies/)]);
    expect(stderr).not.toMatch(/Evaluating [1-9]/);
  });

  test("names the one of several models that cannot be compared", async () => {
    const [llama, qwen] = [tinyModel("llama"), tinyModel("qwen2")];
    const { stderr } = await runCli("evaluate", llama, "--and", qwen, "--against", llama, textFile(TEXT));
    expect(stderr).toContain(`${qwen}: The models have different vocabularies`);
  });

  test.each([
    [[tinyModel("llama")], /--against SOURCE/],
    [[tinyModel("llama"), "--against", tinyModel("qwen2"), textFile(TEXT)], /different vocabularies/],
    [[tinyModel("gpt2"), "--against", tinyModel("gpt2"), textFile("")], /at least two tokens/],
  ])("refuses case %#", async (args, message) => {
    expect(await runCli("evaluate", ...args)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
  });
});
