#!/usr/bin/env node
import { constants } from "node:os";
import manifest from "../../package.json" with { type: "json" };
import { NextwordError } from "../lib/errors.ts";
import { checkPlatform } from "../lib/platform.ts";
import { cache } from "./cache.ts";
import { classify } from "./classify.ts";
import { Arguments, type Command, helpFor, table, usageError } from "./command.ts";
import { convert } from "./convert.ts";
import { evaluate } from "./evaluate.ts";
import { extract } from "./extract.ts";
import { generate } from "./generate.ts";
import { record } from "./record.ts";
import { site } from "./site.ts";
import { study } from "./study.ts";
import { printable } from "./terminal.ts";

const COMMANDS = new Map<string, Command>(
  Object.entries({ generate, classify, extract, study, convert, evaluate, record, site, cache }),
);
const FAILED = 1;
const MISUSED = 2;
const NOTES = `Each command has a --help. --version prints the version.

A text may be in UTF-8, UTF-16 or a code page of Windows. JSON must be UTF-8, or have a byte order mark.
A text or a saved study may have 128 MB, a schema 20 MB and a recording 64 MB.

An output file appears only once it is whole. Until then it is named nextword-unfinished-*.tmp, which
Ctrl-C or the next run in that folder removes. Two runs cannot write one output at once. No command
overwrites its input, a read-only file or a model, except that convert may replace a GGUF file.

The exit code is 0 on success, 1 on a failure, 2 for a wrong argument and 130 after Ctrl-C.
`;

function overview(): string {
  const rows = [...COMMANDS].map(([name, { summary }]) => [name, summary.split("\n")[0] ?? ""]);
  return `Usage: nextword COMMAND [options]\n\n${table(rows)}\n${NOTES}`;
}

async function run([name = "--help", ...argv]: string[], signal: AbortSignal): Promise<void> {
  const command = COMMANDS.get(name);
  if (command) {
    const args = new Arguments(command, argv);
    if (args.has("help")) process.stdout.write(helpFor(name, command));
    else
      await command.run(args, signal).catch((error: unknown) => Promise.reject(inFlagTerms(error, command)));
  } else if (["--help", "-h", "help"].includes(name)) {
    const [topic = ""] = argv;
    const asked = COMMANDS.get(topic);
    process.stdout.write(asked ? helpFor(topic, asked) : overview());
  } else if (name === "--version") {
    console.log(manifest.version);
  } else {
    throw usageError(`Unknown command "${name}". Use one of ${[...COMMANDS.keys()].join(", ")}.`);
  }
}

/** The library's messages name its options, as in topP, where the user typed --top-p. */
function inFlagTerms(error: unknown, { flags }: Command): unknown {
  if (!(error instanceof NextwordError)) return error;
  const message = error.message.replace(/(?<=^|\s)[a-z]+([A-Z][a-z]*)+\b/g, (option) => {
    const flag = option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    if (option === "hubToken") return "token in HF_TOKEN";
    return flag in flags ? `--${flag}` : option;
  });
  return new NextwordError(error.code, message);
}

/** Aborts, with the exit code as the reason, on Ctrl-C and when the reader of stdout leaves. */
function interruptions(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.once(name, () => controller.abort(128 + constants.signals[name]));
  }
  process.stderr.on("error", () => undefined);
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    const readerLeft = error.code === "EPIPE";
    if (!readerLeft && !controller.signal.aborted) console.error(`nextword: ${error.message}`);
    process.exitCode = readerLeft ? 0 : FAILED;
    controller.abort(process.exitCode);
  });
  return controller.signal;
}

const signal = interruptions();
try {
  checkPlatform();
  await run(process.argv.slice(2), signal);
} catch (error) {
  const misused = error instanceof NextwordError && error.code === "invalid-argument";
  if (!signal.aborted) console.error(`nextword: ${printable((error as Error).message)}`);
  process.exitCode = misused ? MISUSED : FAILED;
}
if (signal.aborted) process.exitCode = signal.reason;
