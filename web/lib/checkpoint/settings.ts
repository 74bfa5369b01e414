import { isRecord } from "../../shared/json.ts";
import { NextwordError } from "../errors.ts";
import type { JsonObject } from "./text-files.ts";

/** Eight times Gemma's vocabulary, the largest dimension among supported models. */
const MAX_COUNT = 1 << 21;

/** Checked access to the fields of config.json, or of an object in it. A null field is an absent one. */
export class Settings {
  readonly #fields: JsonObject;
  readonly #path: string;

  constructor(fields: JsonObject, path = "") {
    this.#fields = fields;
    this.#path = path;
  }

  has(name: string): boolean {
    return (this.#fields[name] ?? null) !== null;
  }

  is(name: string, value: unknown): boolean {
    return this.#fields[name] === value;
  }

  count(name: string, fallback?: number, limit = MAX_COUNT): number {
    const value = this.#fields[name] ?? fallback;
    if (typeof value === "number" && Number.isInteger(value) && value >= 1 && value <= limit) return value;
    throw this.invalid(name, `a whole number from 1 to ${limit}`);
  }

  /** A number that is above 0 and finite also as a float32. */
  positive(name: string, fallback?: number): number {
    const value = this.#fields[name] ?? fallback;
    if (typeof value === "number" && value > 1e-37 && value < 1e38) return value;
    throw this.invalid(name, "a positive number");
  }

  flag(name: string, fallback = false): boolean {
    const value = this.#fields[name] ?? fallback;
    if (typeof value === "boolean") return value;
    throw this.invalid(name, "true or false");
  }

  list(name: string): readonly unknown[] {
    const value = this.#fields[name] ?? [];
    if (Array.isArray(value)) return value;
    throw this.invalid(name, "a list");
  }

  /** An absent object is an empty one. */
  section(name: string): Settings {
    const value = this.#fields[name] ?? {};
    if (isRecord(value)) return new Settings(value, `${this.#path}${name}.`);
    throw this.invalid(name, "an object");
  }

  /** The field's value, which must be one that Nextword computes with, unless it is absent. */
  oneOf<Value>(name: string, supported: readonly Value[]): Value | undefined {
    const value = supported.find((candidate) => candidate === this.#fields[name]);
    if (value !== undefined || !this.has(name)) return value;
    throw this.unsupported(name, supported.length > 0 ? `Supported: ${supported.join(", ")}.` : "");
  }

  invalid(name: string, expected: string): NextwordError {
    return new NextwordError("bad-model", `${this.#describe(name)}, which must be ${expected}.`);
  }

  unsupported(name: string, hint: string): NextwordError {
    const message = `${this.#describe(name)}, which Nextword does not support. ${hint}`;
    return new NextwordError("unsupported", message.trimEnd());
  }

  #describe(name: string): string {
    if (!this.has(name)) return `config.json has no ${this.#path}${name}`;
    const value = this.#fields[name];
    const shown = typeof value === "object" ? "" : ` = ${JSON.stringify(value).slice(0, 80)}`;
    return `config.json has ${this.#path}${name}${shown}`;
  }
}
