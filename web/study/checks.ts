import { NextwordError } from "nextword";
import { isRecord } from "../shared/json.ts";

export function invalid(message: string): NextwordError {
  return new NextwordError("invalid-argument", message);
}

export function checkNames(options: unknown, known: readonly string[]): void {
  if (!isRecord(options)) throw invalid("The options must be an object.");
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) throw invalid(`Unknown option "${unknown}". Use ${known.join(", ")}.`);
}

export function checkWhole(name: string, value: number, least: number, most: number = 2 ** 32 - 1): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  throw invalid(`${name} must be a whole number from ${least} to ${most}, not ${value}.`);
}
