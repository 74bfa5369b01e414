import { storeSystemPrompt } from "../adapters/system-prompt.ts";
import type { Dry, Generating, Prompt, StageName, Step, Templating } from "../lib/index.ts";
import {
  type Arguments,
  type Command,
  camelCase,
  definedOnly,
  type Flag,
  parseNumber,
  usageError,
} from "./command.ts";
import { CONSTRAINT_FLAGS, readConstraint } from "./constraint-flags.ts";
import { LOAD_FLAGS, loadModel, SOURCE_HELP } from "./model-flags.ts";
import { readTextFile } from "./read-text.ts";
import { printable } from "./terminal.ts";

/** Each sets the library's option of the same name in camel case. */
const NUMBER_FLAGS: Record<string, Flag> = {
  "max-tokens": {
    value: "N",
    short: "n",
    help: "The most new tokens (default: 256, or 1024 with a thought)",
  },
  seed: { value: "N", help: "Repeats a run (default: random)" },
  temperature: {
    value: "T",
    short: "t",
    help: "0 is greedy (default: 1, or for a chat the model's own settings)",
  },
  "top-n-sigma": { value: "N", help: "Keep logits within N standard deviations of the best" },
  "top-k": { value: "K", help: "Keep the K likeliest tokens" },
  "top-p": { value: "P", help: "Keep the fewest tokens whose chances reach P" },
  "min-p": { value: "P", help: "Keep tokens at least P times as likely as the best" },
  "typical-p": { value: "P", help: "Locally typical sampling" },
  "epsilon-cutoff": { value: "E", help: "Cut tokens less likely than E" },
  "eta-cutoff": { value: "E", help: "Like --epsilon-cutoff, but eased by the entropy" },
  "repetition-penalty": { value: "R", help: "Above 1, makes tokens already seen less likely" },
  "frequency-penalty": { value: "X", help: "Subtracted from a logit for each earlier use" },
  "presence-penalty": { value: "X", help: "Subtracted from a logit once if it was used" },
  "no-repeat-ngram-size": { value: "N", help: "Never repeat N tokens in a row" },
};

const DRY_FLAGS: Record<string, Flag> = {
  "dry-multiplier": { value: "X", help: "Penalise tokens that extend a repeat; 0.8 is usual" },
  "dry-base": { value: "B", help: "How fast that grows with the repeat (default: 1.75)" },
  "dry-allowed-length": { value: "N", help: "Shorter repeats are free (default: 2)" },
  "dry-breaker": { value: "TEXT", repeats: true, help: 'Ends a repeat, in place of \\n : " and *' },
};

export const generate: Command = {
  usage: "[PROMPT] [options]",
  summary: `Continue a prompt, and stream the text.\n\nWithout PROMPT, it is read from stdin, less a final line break, and with LF for CRLF or CR.\nA PROMPT that starts with a dash goes last, after --.\n${SOURCE_HELP}`,
  maxPositionals: 1,
  flags: {
    chat: { help: "Send the prompt as a user's message" },
    system: { value: "TEXT", help: "A system message; implies --chat" },
    thinking: { value: "on|off", help: "Whether to think first, on stderr; implies --chat" },
    store: { help: "Keep what the model made of the system message, for later runs" },
    ...NUMBER_FLAGS,
    ...DRY_FLAGS,
    "logit-bias": { value: "ID=X", repeats: true, help: "Add X to a token's logit" },
    conformal: { value: "BITS=P", repeats: true, help: "Top-p of P up to this entropy" },
    order: { value: "A,B", help: "Swap stages, as in top-p,temperature" },
    ...CONSTRAINT_FLAGS,
    "hide-schema": { help: "In a chat, do not show the schema to the model" },
    stop: { value: "TEXT", repeats: true, help: "End before this text, in which \\n is a line break" },
    "ignore-eos": { help: "Keep going past the end-of-text token" },
    speculate: { value: "lookup|draft|off", help: "How to guess ahead, for speed (default: lookup)" },
    draft: { value: "SOURCE", help: "A smaller model that guesses ahead" },
    "top-logprobs": { value: "N", help: "With --json, list each step's N likeliest tokens" },
    json: { help: "Print each step as a line of JSON" },
    ...LOAD_FLAGS,
  },

  async run(args: Arguments, signal: AbortSignal): Promise<void> {
    const options = generatingOptions(args);
    const text = await readText(args, signal);
    const constraint = await readConstraint(args, text, signal);
    const model = await loadModel(args, signal);
    try {
      const prompt = asPrompt(text, args);
      await storeSystemPrompt(model, prompt, { store: args.has("store"), signal });
      const report = await printSteps(model.stream(prompt, { ...options, constraint, signal }), args);
      if (!args.has("quiet")) console.error(report);
    } finally {
      model.dispose();
    }
  },
};

function generatingOptions(args: Arguments): Generating & Templating {
  if (args.has("top-logprobs") && !args.has("json")) throw usageError("--top-logprobs needs --json.");
  if (args.has("store") && !args.has("system")) throw usageError("--store needs --system.");
  const numbers = [...Object.keys(NUMBER_FLAGS), "top-logprobs"].map((flag) => [
    camelCase(flag),
    args.number(flag),
  ]);
  const thinking = args.choice("thinking", ["on", "off"] as const);
  const speculate =
    args.choice("speculate", ["lookup", "draft", "off"] as const) ??
    (args.has("draft") ? "draft" : undefined);
  const biases = numberPairs(args, "logit-bias");
  return definedOnly({
    ...(Object.fromEntries(numbers) as Generating),
    logitBias: biases && Object.fromEntries(biases),
    dry: dryOption(args),
    conformal: numberPairs(args, "conformal")?.map(([maxEntropy, topP]) => ({ maxEntropy, topP })),
    order: args.text("order")?.split(",").map(camelCase) as StageName[] | undefined,
    stop: args.list("stop")?.map(withEscapes),
    showSchema: args.has("hide-schema") ? false : undefined,
    thinking: thinking && thinking === "on",
    ignoreEos: args.has("ignore-eos"),
    speculate: speculate === "off" ? false : speculate,
  });
}

function dryOption(args: Arguments): Dry | undefined {
  const given = Object.keys(DRY_FLAGS).find((flag) => args.has(flag));
  const multiplier = args.number("dry-multiplier");
  if (!given) return undefined;
  if (multiplier === undefined) throw usageError(`--${given} needs --dry-multiplier.`);
  const [base, allowedLength] = [args.number("dry-base"), args.number("dry-allowed-length")];
  return { multiplier, base, allowedLength, breakers: args.list("dry-breaker")?.map(withEscapes) };
}

/** Shells pass the \n of "\n" as two characters, which would hardly ever match. */
function withEscapes(text: string): string {
  return text.replace(/\\[nrt\\]/g, (pair) => JSON.parse(`"${pair}"`));
}

function numberPairs(args: Arguments, flag: string): [number, number][] | undefined {
  return args.list(flag)?.map((pair) => {
    const [, key, value] = /^([^=]+)=([^=]+)$/.exec(pair) ?? [];
    if (!key || !value) throw usageError(`--${flag} needs two numbers joined by "=", not "${pair}".`);
    return [parseNumber(flag, key), parseNumber(flag, value)];
  });
}

async function readText(args: Arguments, signal: AbortSignal): Promise<string> {
  const [given] = args.positionals;
  if (given === undefined && process.stdin.isTTY) throw usageError("Give a prompt, or pipe one in.");
  return given ?? readStdin(signal);
}

function asPrompt(content: string, args: Arguments): Prompt {
  const system = args.text("system");
  if (system !== undefined) {
    return [
      { role: "system", content: system },
      { role: "user", content },
    ];
  }
  return args.has("chat") || args.has("thinking") ? [{ role: "user", content }] : content;
}

/** Other systems' line breaks, and the last one that echo and editors add, would change what the model writes. */
async function readStdin(signal: AbortSignal): Promise<string> {
  return (await readTextFile("-", signal)).replace(/\r\n?/g, "\n").replace(/\n$/, "");
}

function print(stream: NodeJS.WriteStream, text: string): void {
  stream.write(stream.isTTY ? printable(text) : text);
}

/** Resolves to a line about the run. A thought goes to stderr, so that a pipe gets the answer alone. */
async function printSteps(steps: AsyncIterable<Step>, args: Arguments): Promise<string> {
  const { stdout, stderr } = process;
  const asJson = args.has("json");
  let inThought = false;
  const started = performance.now();
  const times: number[] = [];
  let last: Step | undefined;
  try {
    for await (const step of steps) {
      times.push(performance.now());
      last = step;
      if (step.reasoningDelta && !asJson && !args.has("quiet")) {
        print(stderr, step.reasoningDelta);
        inThought = true;
      } else if (inThought && step.reasoningDelta === undefined) {
        print(stderr, "\n\n");
        inThought = false;
      }
      if (asJson)
        stdout.write(`${JSON.stringify(step, (key, value) => (key === "bytes" ? [...value] : value))}\n`);
      else print(stdout, step.delta);
    }
  } finally {
    if (last && !asJson) stdout.write("\n");
  }

  const [first = started] = times;
  const seconds = ((times.at(-1) ?? first) - first) / 1000;
  return [
    `${times.length} ${times.length === 1 ? "token" : "tokens"}`,
    last && `first after ${Math.round(first - started)} ms`,
    seconds > 0 && `then ${((times.length - 1) / seconds).toFixed(1)} tokens/s`,
    last?.finishReason && `ended by ${last.finishReason}`,
    last?.seed !== undefined && `seed ${last.seed}`,
  ]
    .filter(Boolean)
    .join(", ");
}
