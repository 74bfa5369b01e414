import { parseArgs } from "node:util";
import { NextwordError } from "../lib/errors.ts";

export interface Flag {
  /** What the help calls the value. A flag without one is a switch. */
  readonly value?: string;
  readonly short?: string;
  readonly repeats?: boolean;
  readonly help: string;
}

export interface Command {
  /** What follows the command's name, as in "SOURCE -o FILE". */
  readonly usage: string;
  readonly summary: string;
  readonly flags: Readonly<Record<string, Flag>>;
  readonly maxPositionals: number;
  /** The signal aborts on Ctrl-C. */
  run(args: Arguments, signal: AbortSignal): Promise<void>;
}

const HELP_FLAG: Flag = { short: "h", help: "Show this help" };

export function usageError(message: string): NextwordError {
  return new NextwordError("invalid-argument", message);
}

/** A command's arguments. Each getter gives undefined for a flag that is absent. */
export class Arguments {
  readonly positionals: readonly string[];
  readonly #values: Record<string, (string | boolean)[] | undefined>;

  constructor({ flags, maxPositionals }: Command, argv: readonly string[]) {
    const options = Object.entries({ ...flags, help: HELP_FLAG }).map(([name, { value, short }]) => {
      return [name, { type: value ? "string" : "boolean", multiple: true, ...(short && { short }) }];
    });
    try {
      const parsed = parseArgs({
        args: attachNegativeNumbers(argv),
        options: Object.fromEntries(options),
        allowPositionals: true,
      });
      this.positionals = parsed.positionals;
      this.#values = parsed.values as Record<string, (string | boolean)[]>;
    } catch (error) {
      const hint = argv.some((arg) => /^-[^=]*\s/.test(arg))
        ? " Text that starts with a dash goes last, after --."
        : "";
      throw usageError((error as Error).message.replace(/\. To specify a positional.*/s, `.${hint}`));
    }
    const extra = this.positionals[maxPositionals];
    if (extra !== undefined)
      throw usageError(`Unexpected argument "${extra}". Put text with spaces in quotes.`);
  }

  has(name: string): boolean {
    return this.#values[name] !== undefined;
  }

  list(name: string): string[] | undefined {
    return this.#values[name]?.map(String);
  }

  text(name: string): string | undefined {
    return this.list(name)?.at(-1);
  }

  number(name: string): number | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : parseNumber(name, text);
  }

  count(name: string, fallback: number, most: number): number {
    const value = this.number(name) ?? fallback;
    if (Number.isInteger(value) && value >= 1 && value <= most) return value;
    throw usageError(`--${name} must be a whole number from 1 to ${most}, not ${value}.`);
  }

  choice<T extends string>(name: string, choices: readonly T[]): T | undefined {
    const text = this.text(name);
    // File names and llama.cpp write Q4_0.
    const chosen = choices.find((choice) => choice === text?.toLowerCase());
    if (text === undefined || chosen) return chosen;
    throw usageError(`--${name} must be one of ${choices.join(", ")}, not "${text}".`);
  }
}

export function camelCase(flag: string): string {
  return flag.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
}

export function parseNumber(flag: string, text: string): number {
  if (text.trim() === "" || Number.isNaN(Number(text)))
    throw usageError(`--${flag} needs a number, not "${text}".`);
  return Number(text);
}

/** parseArgs would take the "-0.5" of "--presence-penalty -0.5" for a flag. */
function attachNegativeNumbers(argv: readonly string[]): string[] {
  const args: string[] = [];
  for (const arg of argv) {
    const isValue = /^-\.?\d/.test(arg) && /^--[\w-]+$/.test(args.at(-1) ?? "");
    args.push(isValue ? `${args.pop()}=${arg}` : arg);
  }
  return args;
}

export function helpFor(name: string, { usage, summary, flags }: Command): string {
  const rows = Object.entries({ ...flags, help: HELP_FLAG }).map(
    ([flag, { value, short, repeats, help }]) => [
      `${short ? `-${short},` : "   "} --${flag} ${value ?? ""}`,
      repeats ? `${help} (may be repeated)` : help,
    ],
  );
  return `Usage: nextword ${name} ${usage}\n\n${summary}\n\nOptions:\n${table(rows)}`;
}

export function table(rows: readonly (readonly string[])[]): string {
  const width = Math.max(...rows.map(([first = ""]) => first.length));
  return rows.map(([first = "", ...rest]) => `  ${[first.padEnd(width), ...rest].join("  ")}\n`).join("");
}

/** The library tells an absent option from one that is set, so absent flags are left out. */
export function definedOnly<T extends object>(options: T): { [K in keyof T]?: Exclude<T[K], undefined> } {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as never;
}
