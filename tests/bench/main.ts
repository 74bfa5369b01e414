// `npm run bench`: Nextword and its peers, interleaved in one browser, on the same GGUF files.
import { availableParallelism, cpus, loadavg } from "node:os";
import { basename, resolve } from "node:path";
import { parseArgs } from "node:util";
import { quick } from "../../wasm/toolchain/cmake.mjs";
import { modelFile } from "./downloads.ts";
import { Lab } from "./lab.ts";
import { RANDOM_MODELS, randomModel } from "./random-model.ts";
import type { Settings } from "./settings.ts";
import { FASTEST_PEER, SUITES } from "./suites.ts";

const OPTIONS = {
  suites: {
    type: "string",
    default: "speed,size",
    help: '"all", or some of those below',
  },
  model: {
    type: "string",
    default: "",
    help: `a name from models/catalog.json, ${RANDOM_MODELS.join(", ")}, or GGUF files`,
  },
  types: {
    type: "string",
    default: "q4_0",
    help: "some of q4_0, q5_0, q8_0, q4_k_m, q4_0-calibrated, q5_0-calibrated",
  },
  threads: { type: "string", default: "1,2", help: "thread counts" },
  peers: { type: "string", default: FASTEST_PEER, help: '"none", or some of wllama-VERSION, native' },
  browser: { type: "string", default: "chromium", help: "chromium or firefox" },
  rounds: { type: "string", default: "5", help: "runs of each measurement" },
  prefill: { type: "string", default: "256", help: "tokens in a long prompt, or 0 to time only decode" },
  decode: { type: "string", default: "128", help: "tokens generated at a time" },
  keystrokes: { type: "string", default: "400", help: "characters typed into each document" },
  texts: {
    type: "string",
    default: "held-out",
    help: "the texts of the savings and accuracy suites: held-out or tuning",
  },
  build: {
    type: "string",
    default: "",
    help: "another build's dist/: the speed and versus suites add it, and savings runs it",
  },
} as const;

const NOTES = `
Use an idle machine, since figures on two threads collapse when anything else runs. "native" is llama.cpp as
node-llama-cpp builds it. Peers, llama.cpp's quantizer and the novels (nltk_data, 500 MB) go into the tools' cache.
A calibrated file takes minutes to make, so it stays there until you delete it, even if the calibrator changes.
Its name is like SmolLM2-135M-Instruct-q4_0-calibrated.gguf, and a ready file may be copied there.`;

function printHelp(): void {
  console.log("Usage: npm run bench -- [--OPTION VALUE]...   Lists are separated by commas.\n");
  for (const [name, option] of Object.entries(OPTIONS)) {
    console.log(`  --${name.padEnd(12)}${option.help}${option.default && ` (${option.default})`}`);
  }
  console.log("\nSuites:");
  for (const [name, [, help]] of Object.entries(SUITES)) console.log(`  ${name.padEnd(14)}${help}`);
  console.log(NOTES);
}

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`"${text}" is not a positive whole number.`);
  return Number(text);
}

function choices(list: string, allowed: RegExp): string[] {
  const unknown = list.split(",").find((name) => !allowed.test(name));
  if (unknown !== undefined) throw new Error(`"${unknown}" is not a choice. See --help.`);
  return list.split(",");
}

/** npm runs a script in the checkout's root, wherever it was asked for. */
function asTyped(path: string): string {
  return resolve(process.env.INIT_CWD ?? "", path);
}

async function modelFiles(model: string, types: string[]): Promise<Map<string, string>> {
  if (RANDOM_MODELS.includes(model)) return new Map([[`${model}, q4_0`, await randomModel(model)]]);
  if (model.endsWith(".gguf"))
    return new Map(model.split(/(?<=\.gguf),/).map((file) => [basename(file), asTyped(file)]));
  const files = new Map<string, string>();
  for (const type of types) files.set(type, await modelFile(model || undefined, type));
  return files;
}

async function main(): Promise<void> {
  const { values } = parseArgs({ options: { ...OPTIONS, help: { type: "boolean" } } });
  if (values.help) return printHelp();
  const known = Object.keys(SUITES);
  const suites =
    values.suites === "all" ? known : choices(values.suites, new RegExp(`^(${known.join("|")})$`));
  const [browser] = choices(values.browser, /^(chromium|firefox)$/);
  const otherBuild = values.build && asTyped(values.build);
  const settings: Settings = {
    threads: values.threads.split(",").map(count),
    peers: values.peers === "none" ? [] : choices(values.peers, /^(wllama-[23]\.\d+\.\d+|native)$/),
    rounds: count(values.rounds),
    prefill: values.prefill === "0" ? 0 : count(values.prefill),
    decode: count(values.decode),
    keystrokes: count(values.keystrokes),
    typing: { tuning: choices(values.texts, /^(held-out|tuning)$/)[0] === "tuning", build: otherBuild },
    otherBuild,
    files: await modelFiles(values.model, values.types.split(",")),
  };

  const lab = await Lab.open(browser, settings.peers, settings.otherBuild);
  try {
    const machine = `${cpus()[0].model}, ${availableParallelism()} cores, load ${loadavg()[0].toFixed(1)}`;
    console.log(`\n${await lab.version()} on ${machine}`);
    if (quick) console.log("NEXTWORD_QUICK is set, so these are not the figures of the build that ships.");
    for (const suite of suites) await SUITES[suite][0](lab, settings);
  } finally {
    await lab.close();
  }
}

await main().catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});
