// Runs a template as transformers does. Only chats import this file, and with it the Jinja engine.

import { Environment, Interpreter, Template } from "@huggingface/jinja";
import { NextwordError } from "../errors.ts";

type Node = Parameters<Interpreter["evaluate"]>[0];
type Value = ReturnType<Interpreter["evaluate"]>;

/** The fields of the engine's syntax tree that are read here. */
interface Syntax {
  type: string;
  value?: unknown;
  callee?: Syntax;
  args?: Syntax[];
  object?: Syntax;
  property?: Syntax;
  operand?: Syntax;
  filter?: Syntax;
}

/** A template comes with a downloaded file, so it must not run for ever. A message takes some 100 steps. */
const MAX_STEPS = 1_000_000;
/** The same as in Jinja's sandbox. */
const MAX_LIST_LENGTH = 100_000;

const PYTHON_WHITESPACE =
  "\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a" +
  "\u2028\u2029\u202f\u205f\u3000";

const GLOBALS = {
  true: true,
  True: true,
  false: false,
  False: false,
  none: null,
  None: null,
  range,
  strftime_now: (format: string): string => new Template("{{ strftime_now(format) }}").render({ format }),
  raise_exception: (message: string): never => {
    throw new NextwordError("invalid-argument", `The model's chat template rejects this chat: ${message}`);
  },
};

export function runTemplate(source: string, variables: Readonly<Record<string, unknown>>): string {
  const environment = new Environment();
  for (const [name, value] of Object.entries({ ...GLOBALS, ...variables })) {
    try {
      environment.set(name, value);
    } catch (cause) {
      throw new NextwordError("invalid-argument", `A template cannot take the variable "${name}".`, {
        cause,
      });
    }
  }
  try {
    // Jinja reads every line end as "\n".
    const { parsed } = new Template(source.replace(/\r\n?/g, "\n"));
    return String(new ChatInterpreter(environment).run(parsed).value);
  } catch (cause) {
    if (cause instanceof NextwordError) throw cause;
    const reason = cause instanceof Error ? cause.message : String(cause);
    const message = `The model's chat template cannot be run (${reason}). A plain text prompt still works.`;
    throw new NextwordError("unsupported", message, { cause });
  }
}

/** Adds limits, names an unknown function, and strips strings as Python does. */
class ChatInterpreter extends Interpreter {
  #steps = 0;

  override evaluate(node: Node, scope: Environment): Value {
    if (++this.#steps > MAX_STEPS) throw new Error(`it takes more than ${MAX_STEPS} steps`);
    const value = (node && this.#strip(node, scope)) ?? this.#evaluateNamingCallee(node, scope);
    if (Array.isArray(value.value)) {
      checkListLength(value.value.length);
      this.#steps += value.value.length / 100; // A loop over it may evaluate nothing else.
    }
    return value;
  }

  #evaluateNamingCallee(node: Node, scope: Environment): Value {
    try {
      return super.evaluate(node, scope);
    } catch (error) {
      const callee = (node as Syntax | undefined)?.callee;
      if (!callee || !(error instanceof Error) || !error.message.startsWith("Cannot call")) throw error;
      throw new Error(`unknown function ${(callee.property ?? callee).value}`);
    }
  }

  /** The engine ignores the argument of lstrip("\n") and its kin, and has JavaScript's idea of whitespace. */
  #strip({ filter, operand, callee, args }: Syntax, scope: Environment): Value | undefined {
    const method = filter?.value === "trim" ? "strip" : callee?.property?.value;
    if (method !== "strip" && method !== "lstrip" && method !== "rstrip") return undefined;
    const text = this.evaluate(operand ?? callee?.object, scope).value;
    const characters = this.evaluate(args?.[0], scope).value ?? PYTHON_WHITESPACE;
    if (typeof text !== "string" || typeof characters !== "string") return undefined;

    const letters = [...text];
    const stays = (letter: string): boolean => !characters.includes(letter);
    const start = method === "rstrip" ? 0 : letters.findIndex(stays);
    const end = method === "lstrip" ? letters.length : letters.findLastIndex(stays) + 1;
    const literal: Syntax = {
      type: "StringLiteral",
      value: start < 0 ? "" : letters.slice(start, end).join(""),
    };
    return super.evaluate(literal, scope);
  }
}

function range(first: number, second?: number, step = 1): number[] {
  const [start, stop] = second === undefined ? [0, first] : [first, second];
  const length = Math.ceil((stop - start) / step);
  checkListLength(length);
  return Array.from({ length }, (_, index) => start + index * step);
}

function checkListLength(length: number): void {
  if (length > MAX_LIST_LENGTH) throw new Error(`a list has more than ${MAX_LIST_LENGTH} items`);
}
