// The benchmark's suites. Each prints one or more tables.
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { loadTokenizer, type Tokenizer } from "nextword";
import { buildTargets, wasmTree } from "../../wasm/toolchain/cmake.mjs";
import { outputOf } from "../../wasm/toolchain/system.mjs";
import { accuracy as measureAccuracy } from "./accuracy/index.ts";
import { humanProse, megabyteOfProse, modelFile } from "./downloads.ts";
import type { Lab } from "./lab.ts";
import { interleave, milliseconds, printTable, quantile, type Row, type Trials } from "./measure.ts";
import type { Job } from "./page/features.ts";
import { freshText } from "./prose.ts";
import { OTHER_BUILD, type Runtime } from "./runtime.ts";
import type { Settings } from "./settings.ts";
import { storedPrompt } from "./stored.ts";
import { gapsFilled, keystrokesSaved, savedByCorpus, savedInOtherLanguages } from "./typing.ts";
import { versus } from "./versus.ts";

export const FASTEST_PEER = "wllama-2.3.1";
const SHORT_PROMPT = 4;

type Suite = (lab: Lab, settings: Settings) => Promise<void>;

function firstFile({ files }: Settings): string {
  return [...files.values()][0];
}

function describe({ files }: Settings, threads: number, label = [...files.keys()][0]): string {
  return `${label}, ${threads} thread${threads > 1 ? "s" : ""}`;
}

function mapTrials<T>(items: Map<string, T>, trial: (item: T) => Promise<number>): Trials {
  return Object.fromEntries([...items].map(([name, item]) => [name, () => trial(item)]));
}

/** Browsers optimise WASM only once it has run for a while. */
async function warmUp(runtime: Runtime, tokenizer: Tokenizer): Promise<void> {
  await runtime.generate(await freshText(tokenizer, 32), 16);
}

async function decodeSpeed(runtime: Runtime, tokenizer: Tokenizer, tokens: number): Promise<number> {
  const prompt = await freshText(tokenizer, SHORT_PROMPT);
  return (1000 * tokens) / (await milliseconds(() => runtime.generate(prompt, tokens)));
}

/** Times whole calls, so tokenizing, sampling and messages all count. It disposes of the runtimes. */
async function race(
  runtimes: Map<string, Runtime>,
  file: string,
  settings: Settings,
  title: string,
  versus: string,
): Promise<void> {
  const tokenizer = await loadTokenizer(file);
  const decode = (runtime: Runtime): Promise<number> => decodeSpeed(runtime, tokenizer, settings.decode);
  async function prefill(runtime: Runtime): Promise<number> {
    const prompt = await freshText(tokenizer, settings.prefill);
    const start = performance.now();
    const tokensRun = await runtime.generate(prompt, 1);
    return (1000 * tokensRun) / (performance.now() - start);
  }
  for (const runtime of runtimes.values()) await warmUp(runtime, tokenizer);
  printTable(
    `Decode, ${title}`,
    await interleave(settings.rounds, "tokens/s", mapTrials(runtimes, decode), versus),
  );
  if (settings.prefill > 0) {
    printTable(
      `Prefill, ${title}`,
      await interleave(settings.rounds, "tokens/s", mapTrials(runtimes, prefill), versus),
    );
  }
  for (const runtime of runtimes.values()) await runtime.dispose();
  tokenizer.dispose();
}

const speed: Suite = async (lab, settings) => {
  const others = settings.otherBuild ? [OTHER_BUILD, ...settings.peers] : settings.peers;
  for (const [label, file] of settings.files) {
    for (const threads of settings.threads) {
      const runtimes = new Map<string, Runtime>();
      for (const name of ["nextword", "nextword-plain", ...others]) {
        runtimes.set(name, await lab.openRuntime(name, file, threads));
      }
      await race(runtimes, file, settings, describe(settings, threads, label), FASTEST_PEER);
    }
  }
};

const threads: Suite = async (lab, settings) => {
  const cores = availableParallelism();
  const runtimes = new Map<string, Runtime>();
  for (const count of [cores, 2 * cores]) {
    runtimes.set(describe(settings, count), await lab.openRuntime("nextword", firstFile(settings), count));
  }
  await race(runtimes, firstFile(settings), settings, "more threads than cores", describe(settings, cores));
};

const idle: Suite = async (lab, settings) => {
  const browser = "browser" in lab.browser && lab.browser.browser();
  if (!browser) return console.log("\nOnly Chromium tells how much CPU its processes have used.");
  const devtools = await browser.newBrowserCDPSession();
  async function cpuSeconds(): Promise<number> {
    const { processInfo } = await devtools.send("SystemInfo.getProcessInfo");
    return processInfo.reduce((sum, { type, cpuTime }) => sum + (type === "renderer" ? cpuTime : 0), 0);
  }
  const runtime = await lab.openRuntime("nextword", firstFile(settings), 2 * availableParallelism());
  await runtime.generate("Once upon a time", settings.decode);
  await sleep(2000);
  const before = await cpuSeconds();
  await sleep(2000);
  const share = ((await cpuSeconds()) - before) / 2;
  printTable("CPU use of an idle model", [{ name: "nextword", unit: "% of a core", samples: [100 * share] }]);
  await runtime.dispose();
};

function browserRuntimes({ peers }: Settings): Map<string, string> {
  return new Map(["nextword", ...peers.filter((name) => name !== "native")].map((name) => [name, name]));
}

const size: Suite = async (lab, settings) => {
  const count = Math.max(...settings.threads);
  const kilobytes = async (name: string): Promise<number> =>
    (await lab.bytesFetched(name, firstFile(settings), count)) / 1000;
  const rows = await interleave(1, "KB", mapTrials(browserRuntimes(settings), kilobytes), FASTEST_PEER);
  printTable(`JavaScript and WASM fetched, gzipped, ${describe(settings, count)}`, rows);
};

const startup: Suite = async (lab, settings) => {
  const count = Math.max(...settings.threads);
  const trials = mapTrials(browserRuntimes(settings), (name) =>
    lab.inTab((tab) => tab.call("timeFirstToken", name, lab.urlOf(firstFile(settings)), count)),
  );
  await interleave(1, "ms", trials); // Fills each runtime's cache.
  const rows = await interleave(settings.rounds, "ms", trials, FASTEST_PEER);
  printTable(`From a cached model to the first token, ${describe(settings, count)}`, rows);
};

function jobFor(
  lab: Lab,
  settings: Settings,
  file = firstFile(settings),
  threads = Math.max(...settings.threads),
): Job {
  return { url: lab.urlOf(file), threads, rounds: settings.rounds, decode: settings.decode };
}

/** A suite that runs wholly in the page, once for each number of threads. */
function inPage(
  title: string,
  name:
    | "adapters"
    | "context"
    | "batching"
    | "forking"
    | "speculation"
    | "aborting"
    | "constrained"
    | "processing"
    | "internals"
    | "turns",
): Suite {
  return async (lab, settings) => {
    for (const count of settings.threads) {
      const rows = await lab.inTab((tab) =>
        tab.call(name, jobFor(lab, settings, firstFile(settings), count)),
      );
      printTable(`${title}, ${describe(settings, count)}`, rows);
    }
  };
}

const memory: Suite = async (lab, settings) => {
  for (const [label, file] of settings.files) {
    printTable(
      `Memory and the main thread, ${label}`,
      await lab.inTab((tab) => tab.call("footprint", jobFor(lab, settings, file))),
    );
  }
};

const stored: Suite = async (lab, settings) => {
  const job = jobFor(lab, settings);
  printTable(
    `From a prompt of 1,200 tokens to the first token, after a reload, ${describe(settings, job.threads)}`,
    await storedPrompt(lab, job, firstFile(settings)),
  );
};

const scaling: Suite = async (lab, settings) => {
  printTable(
    "Many sessions and long beams, on a table",
    await lab.inTab((tab) => tab.call("scaling", jobFor(lab, settings))),
  );
};

const draft: Suite = async (lab, settings) => {
  const job = jobFor(lab, settings, await modelFile("gpt2", "q8_0"));
  const draftUrl = lab.urlOf(await modelFile("distilgpt2", "q8_0"));
  const rows = await lab.inTab((tab) => tab.call("speculation", job, draftUrl));
  printTable(`gpt2 with distilgpt2 as its draft, ${describe(settings, job.threads, "q8_0")}`, rows);
};

const completion: Suite = async (lab, settings) => {
  const [job, text] = [jobFor(lab, settings), await humanProse()];
  const corpus = await megabyteOfProse();
  const title = describe(settings, job.threads);
  printTable(
    `From keystroke to suggestion, ${title}`,
    await lab.inTab((tab) => tab.call("latency", job, text, corpus, settings.keystrokes)),
  );
};

function inNode(measure: typeof keystrokesSaved): Suite {
  return (_, settings) => measure(firstFile(settings), Math.max(...settings.threads), settings.typing);
}

const accuracy: Suite = async (_, settings) => {
  for (const [label, file] of settings.files)
    printTable(
      `Right answers, ${label}`,
      await measureAccuracy(file, Math.max(...settings.threads), settings.typing.tuning),
    );
};

/** Builds one of this folder's C++ programs, runs it as WASM under Node, and gives the lines that it prints. */
async function runProgram(name: string, ...args: number[]): Promise<string[]> {
  const tree = await wasmTree();
  await buildTargets(tree, [name]);
  const output = outputOf(process.execPath, [
    join(tree.folder, `tests/bench/${name}.cjs`),
    ...args.map(String),
  ]);
  if (!output) throw new Error(`${name} failed.`);
  return output.split("\n");
}

/** Other work on a host changes the bandwidth from second to second, so decode is timed beside it. */
const bandwidth: Suite = async (lab, settings) => {
  for (const [label, file] of settings.files) {
    const { size } = statSync(file);
    const tokenizer = await loadTokenizer(file);
    for (const count of settings.threads) {
      const runtime = await lab.openRuntime("nextword", file, count);
      await warmUp(runtime, tokenizer);
      const trials: Trials = {
        decode: async () => ((await decodeSpeed(runtime, tokenizer, settings.decode)) * size) / 1e9,
        reading: async () => quantile((await runProgram("bandwidth_bench", size, count)).map(Number), 0.5),
      };
      const rows = await interleave(settings.rounds, "GB/s", trials, "reading");
      printTable(`Decode against only reading as much memory, ${describe(settings, count, label)}`, rows);
      await runtime.dispose();
    }
    tokenizer.dispose();
  }
};

/** The API's own cost would hide the sampler's. */
const sampler: Suite = async () => {
  const rows = (await runProgram("sampler_bench")).flatMap((line): Row[] => {
    const { shape, kept, sort, topP } = JSON.parse(line);
    const versus = `${shape}, by a full sort`;
    return [
      { name: `${shape}, ${kept} tokens kept`, unit: "µs", samples: [topP], versus },
      { name: versus, unit: "µs", samples: [sort] },
    ];
  });
  printTable("Exact top-p of 0.9 over 49,152 tokens", rows);
};

/** Each suite, and what `--help` says that it measures. */
export const SUITES: Record<string, [Suite, string]> = {
  speed: [
    speed,
    "decode after 4 tokens, and prefill, with temperature 0.8, top-k 40, top-p 0.95 and no guesses",
  ],
  versus: [versus, "the usual calls with default options, against the build that --build names"],
  adapters: [
    inPage("One reply through each interface", "adapters"),
    "a reply through each adapter, against stream()",
  ],
  size: [size, "the JavaScript and WASM that the server is asked for, gzipped"],
  startup: [startup, "from a model in the browser's cache to the first token, in a new tab"],
  bandwidth: [bandwidth, "decode, against WASM in Node that only reads as much memory as the file holds"],
  context: [inPage("Decode by context length", "context"), "decode after 128, 512 and 2,048 tokens"],
  threads: [threads, "speed with twice as many threads as cores"],
  idle: [idle, "the CPU that a model uses between calls"],
  memory: [memory, "peak WASM memory against the file's size, and the main thread's longest pause"],
  sampler: [sampler, "exact top-p against a full sort, as WASM in Node"],
  batching: [inPage("Concurrent texts", "batching"), "two, four and eight texts against one"],
  fork: [inPage("Forking a session of 1,000 tokens", "forking"), "a fork against a decode step"],
  lookup: [
    inPage("Speculation by lookup", "speculation"),
    "guesses from the text, when copying and when rewording",
  ],
  draft: [draft, "the same with a draft model"],
  turns: [
    inPage("Three chats of 2,000 tokens that take turns", "turns"),
    "what a turn reads when chats take turns",
  ],
  stored: [stored, "a stored prompt against a cold one, in a new tab; it fails if their logits differ"],
  scaling: [scaling, "thousands of sessions at once, and long beams, on a table"],
  constrained: [
    inPage("Constrained decode", "constrained"),
    "decode under schemas and a pattern, against free decode",
  ],
  hook: [
    inPage("Decode with a processLogits that changes nothing", "processing"),
    "the cost of processLogits",
  ],
  accuracy: [accuracy, "how often classify, extract and a chat are right, in Node"],
  internals: [inPage("Looking inside, at 100 tokens", "internals"), "a call of internals()"],
  abort: [inPage("From an abort to the next answer", "aborting"), "the wait after an abort"],
  completion: [completion, "the wait after a keystroke, typing in real time at 80 words a minute"],
  savings: [inNode(keystrokesSaved), "the keystrokes that a simulated typist saves in English, in Node"],
  languages: [inNode(savedInOtherLanguages), "the same in other languages, and in code"],
  corpus: [inNode(savedByCorpus), "the same with a writer's earlier texts"],
  gaps: [inNode(gapsFilled), "how many gaps in code are filled rightly"],
};
