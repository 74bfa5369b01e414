/** Checks what a caller of the Prompt API gives, and turns it into the library's terms. */
import type { Message, Sampling, Tool } from "nextword";
import { isRecord } from "../../shared/json.ts";
import type { Options } from "../replies.ts";
import { notSupported } from "./errors.ts";

const TYPES = ["text", "image", "audio", "tool-call", "tool-response"];
const ROLES = ["system", "user", "assistant"] as const;

/** Each mode but "balanced" changes the temperature that the model's publisher advises. */
const MODES: Record<LanguageModelSamplingMode, ((advised: number) => number) | undefined> = {
  "most-predictable": () => 0,
  predictable: (advised) => advised / 2,
  balanced: undefined,
  creative: (advised) => advised + 0.3,
  "most-creative": (advised) => advised + 0.6,
};

/** They are asked for before any download, so they cannot be the model's own. */
export const PARAMS: LanguageModelParams = {
  defaultTopK: 40,
  maxTopK: 128,
  defaultTemperature: 0.5,
  maxTemperature: 2,
};

/** What a session is created with, and hands on to its clones. */
export interface Settings {
  mode: LanguageModelSamplingMode;
  /** The older `topK` and `temperature`, if either was given. */
  raw: Sampling | undefined;
  tools: (Tool & Pick<LanguageModelTool, "execute">)[];
  /** A kind of input or output that was asked for, and that no model here has. */
  lacking: string | undefined;
}

export interface Input {
  messages: Message[];
  /** Whether the reply goes on with the last message. */
  prefix: boolean;
}

function choice<Name extends string>(given: unknown, names: readonly Name[], what: string): Name {
  if (names.includes(given as Name)) return given as Name;
  throw new TypeError(`${what} must be one of ${names.join(", ")}, not ${String(given)}.`);
}

function isList(given: unknown): given is Iterable<never> {
  return typeof given === "object" && given !== null && Symbol.iterator in given;
}

function listOf<Item>(given: Iterable<Item> | undefined = [], what: string): Item[] {
  if (isList(given)) return [...given];
  throw new TypeError(`${what} must be a list.`);
}

export function readSettings(options: LanguageModelCreateCoreOptions): Settings {
  const { samplingMode, topK, temperature } = options;
  const isRaw = topK !== undefined || temperature !== undefined;
  if (isRaw && samplingMode !== undefined)
    throw new TypeError("Give either samplingMode, or topK and temperature.");
  const expected = [
    ...listOf(options.expectedInputs, "expectedInputs"),
    ...listOf(options.expectedOutputs, "expectedOutputs"),
  ];
  // A model's file does not say which languages it knows, so a tag only has to be valid.
  for (const { languages } of expected) Intl.getCanonicalLocales(listOf(languages, "languages"));
  const types = expected.map(({ type }) => choice(type, TYPES, "An expected type"));
  return {
    mode: choice(samplingMode ?? "balanced", Object.keys(MODES) as Settings["mode"][], "samplingMode"),
    raw: isRaw ? readRaw(topK, temperature) : undefined,
    tools: listOf(options.tools, "tools").map(readTool),
    lacking: types.find((type) => type === "image" || type === "audio"),
  };
}

function readRaw(topK = PARAMS.defaultTopK, temperature = PARAMS.defaultTemperature): Sampling {
  if (!(topK >= 1)) throw new RangeError(`topK must be 1 or more, not ${topK}.`);
  if (!(temperature >= 0)) throw new RangeError(`temperature must be 0 or more, not ${temperature}.`);
  return {
    topK: Math.min(Math.floor(topK), PARAMS.maxTopK),
    temperature: Math.min(temperature, PARAMS.maxTemperature),
  };
}

function readTool({ name, description, inputSchema, execute }: LanguageModelTool): Settings["tools"][number] {
  if (
    name === undefined ||
    description === undefined ||
    !isRecord(inputSchema) ||
    typeof execute !== "function"
  )
    throw new TypeError("A tool needs a name, a description, an inputSchema and an execute function.");
  return { name, description, parameters: inputSchema, execute };
}

/** A balanced session sets nothing, so that it gets the library's defaults for a chat. */
export function samplingOf({ mode, raw }: Settings, advice: Sampling): Sampling {
  const change = MODES[mode];
  return raw ?? (change ? { ...advice, temperature: change(advice.temperature ?? 1) } : {});
}

/** As in Web IDL, whatever is not a list is taken as a string. */
export function readInput(given: unknown): Input {
  const list: LanguageModelAssistantMessage[] = isList(given) ? [...given] : [];
  if (list.length === 0)
    return { messages: [{ role: "user", content: isList(given) ? "" : String(given) }], prefix: false };
  const messages = list.map((message, index) => {
    const role = choice(message?.role, ROLES, "A message's role");
    if (message.prefix && (role !== "assistant" || index < list.length - 1))
      throw new DOMException(
        "Only the last message can be a prefix, and only an assistant's.",
        "SyntaxError",
      );
    if (role === "system" && index > 0) throw misplacedSystem();
    return { role, content: readContent(message.content) };
  });
  return { messages, prefix: Boolean(list.at(-1)?.prefix) };
}

export function readInitialPrompts(given: Iterable<unknown> | undefined): Message[] {
  const list = listOf(given, "initialPrompts");
  return list.length > 0 ? readInput(list).messages : [];
}

export function misplacedSystem(): TypeError {
  return new TypeError("A system message must be the first message of a session.");
}

function readContent(content: unknown): string {
  if (content === undefined) throw new TypeError("A message needs content.");
  if (!isList(content)) return String(content);
  const texts = Array.from(content, ({ type, value }: LanguageModelMessageContent) => {
    if (choice(type, TYPES, "The type of content") !== "text")
      throw notSupported(`The model reads only text, not ${type} content.`);
    if (typeof value !== "string") throw new TypeError("The value of text content must be a string.");
    return value;
  });
  return texts.join("");
}

export function readConstraint(
  options: LanguageModelPromptOptions,
): Pick<Options, "constraint" | "showSchema"> {
  const { responseConstraint: given, omitResponseConstraintInput: omit } = options;
  if (given === undefined) {
    if (omit) throw new TypeError("omitResponseConstraintInput needs a responseConstraint.");
    return {};
  }
  if (!isRecord(given)) throw new TypeError("responseConstraint must be a JSON schema or a RegExp.");
  return {
    constraint: given instanceof RegExp ? { regex: given } : { jsonSchema: given },
    showSchema: !omit,
  };
}
