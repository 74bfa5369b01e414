/** Lets a template call the functions in `templateVariables`, which stay on the caller's thread. */

import { isRecord } from "../../shared/json.ts";
import type { Value } from "./budget.ts";
import { FUNCTION_KEY, type Question, type WireChat } from "./protocol.ts";

/** Stops a template where it needs a result that it has not got. It is no Error, so it passes unwrapped. */
export class Asking {
  readonly question: Question;

  constructor(question: Question) {
    this.question = question;
  }
}

/** Puts a function that gives its answer, or asks for it, wherever the caller had one. */
export function withFunctions<T>(value: T, answers: WireChat["answers"]): T {
  if (Array.isArray(value)) return value.map((item) => withFunctions(item, answers)) as T;
  if (!isRecord(value)) return value;
  const index = value[FUNCTION_KEY];
  if (typeof index !== "number") {
    const entries = Object.entries(value).map(([name, item]) => [name, withFunctions(item, answers)]);
    return Object.fromEntries(entries);
  }
  const answer = (...given: unknown[]): unknown => {
    const args = given.map(sendable);
    const key = JSON.stringify([index, args], (_, item) => (item instanceof Map ? [...item] : item));
    if (!Object.hasOwn(answers, key)) throw new Asking({ key, index, args });
    return withFunctions(answers[key], answers);
  };
  return answer as T;
}

/** The engine passes a list as an array of its values, and an object as a Map of them. Their methods cannot travel. */
function sendable(content: unknown): unknown {
  const bare = ({ type, value }: Value): Value => ({ type, value: sendable(value) });
  if (Array.isArray(content)) return content.map(bare);
  if (content instanceof Map) return new Map([...content].map(([name, item]) => [name, bare(item)]));
  return typeof content === "function" ? undefined : content;
}
