import { isRecord } from "../../shared/json.ts";
import { invalid } from "../errors.ts";
import type { EncodedChat, WireChat, WirePrompt, WireThought } from "../protocol.ts";
import type { Abortable, Constraining, Constraint, Counting, Prompt, Templating } from "../types.ts";
import { boolean, checkOptions, integer, oneOf, record, type Schema } from "./checks.ts";
import type { Connection } from "./connection.ts";
import { constraining, plainConstraint } from "./constraints.ts";
import { promptData } from "./prompt-data.ts";
import { abortable, checkedText } from "./schemas.ts";
import { type CallReaders, callReaders, callsConstraint, offeredTools, toolOptions } from "./tools.ts";

const templating: Schema<Templating> = {
  templateVariables: record,
  continueFinalMessage: boolean,
  overflow: oneOf("error", "drop-oldest"),
  showSchema: boolean,
  thinking: boolean,
  parallelToolCalls: boolean,
  ...toolOptions,
};

/** Each one costs another run of the template. */
const MAX_QUESTIONS = 1000;

/** A word of thought, its closing tag, a line break and a word of answer. */
const FEWEST_TOKENS_TO_THINK = 4;

/** A call as the worker takes it. */
export interface Prepared<Options> extends Partial<CallReaders> {
  prompt: WirePrompt;
  /** Present if the reply may start with a thought. */
  thought?: WireThought | undefined;
  options: Options;
  isChat: boolean;
  /** The caller's constraint as plain data. Tools bring one of their own, which holds the caller's. */
  constraint: object | undefined;
}

/** Turns what callers give as a prompt into what the worker reads. */
export class Prompts {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Checks all of a call's options, and uses up those that shape the prompt. `scored` is what the call gives as the answer. */
  async prepare<Options extends Abortable>(
    prompt: Prompt,
    given: (NoInfer<Options> & Templating) | undefined,
    schema: Schema<Options>,
    scored?: "choices" | "text",
  ): Promise<Prepared<Options>> {
    const checked = checkOptions(given, { ...schema, ...templating });
    const { templateVariables, continueFinalMessage, overflow, showSchema = true, ...others } = checked;
    const { tools: _, toolChoice, parallelToolCalls, thinking: asked, ...rest } = others;
    const options = rest as Options & { maxTokens?: number; constraint?: Constraint };
    this.#connection.throwIfClosed();
    const constraint = options.constraint && plainConstraint(options.constraint);
    if (!Array.isArray(prompt) || !isRecord(prompt[0])) {
      const misplaced = Object.keys(templating).find((name) => name in checked);
      if (misplaced) throw invalid(`${misplaced} applies only to a prompt that is a list of messages.`);
      return { prompt: checkedText(prompt, "prompt"), options, isChat: false, constraint };
    }

    const tools = offeredTools(checked);
    const isHeld =
      scored !== undefined || !!constraint || (tools.length > 0 && (toolChoice ?? "auto") !== "auto");
    const variable = templateVariables?.enable_thinking;
    const wanted = asked ?? (variable === undefined ? (isHeld ? false : undefined) : !!variable);
    const thinking = !isHeld && (options.maxTokens || Infinity) < FEWEST_TOKENS_TO_THINK ? false : wanted;
    const chat = {
      messages: promptData(prompt, "The chat", { spellBigints: true }),
      tools,
      schema: showSchema ? constraint?.jsonSchema : undefined,
      continueFinalMessage,
      overflow,
      thinking,
      maxTokens: options.maxTokens,
    };
    const encoded = await this.#encode(chat, templateVariables ?? {}, options.signal);
    const thought = isHeld && !thinking && !encoded.thought?.opened ? undefined : encoded.thought;
    if (scored === "choices" && thought)
      throw invalid(
        "Choices are scored with no thought before them. To think first, generate under { choices }.",
      );
    const prepared = { prompt: encoded.prompt, thought, options, isChat: true, constraint };
    if (tools.length === 0 || !("constraint" in schema)) return prepared;
    return {
      ...prepared,
      constraint: callsConstraint(tools, checked, constraint),
      ...callReaders(!constraint),
    };
  }

  async count(text: Prompt, given: Parameters<Counting["countTokens"]>[1]): Promise<number> {
    const schema = { ...abortable, ...constraining, maxTokens: integer(0) };
    const { prompt, options } = await this.prepare<Abortable & Constraining & { maxTokens?: number }>(
      text,
      given,
      schema,
    );
    options.signal?.throwIfAborted();
    if (typeof prompt !== "string") return prompt.length;
    return this.#connection.call("countTokens", { prompt }, [options.signal]);
  }

  /** A function among the variables cannot travel, so the worker asks for each result that it needs. */
  async #encode(
    chat: Omit<WireChat, "variables" | "answers">,
    given: Record<string, unknown>,
    signal: AbortSignal | undefined,
  ): Promise<EncodedChat> {
    if ("messages" in given) throw invalid('templateVariables cannot have the key "messages".');
    const functions: ((...args: unknown[]) => unknown)[] = [];
    const variables: WireChat["variables"] = {};
    const answers: WireChat["answers"] = {};
    const used = { characters: 0, items: 0 };
    for (const [name, value] of Object.entries(given))
      variables[name] = promptData(value, `The variable "${name}"`, { functions, used });
    for (let asked = 0; asked < MAX_QUESTIONS; asked++) {
      const reply = await this.#connection.call("encodeChat", { ...chat, variables, answers }, [signal]);
      if ("prompt" in reply) return reply;
      const asking = functions[reply.index];
      answers[reply.key] = promptData(asking(...reply.args), `The result of ${asking.name}()`, {
        functions,
        used,
      });
    }
    throw invalid(`The template calls the functions in templateVariables over ${MAX_QUESTIONS} times.`);
  }
}
