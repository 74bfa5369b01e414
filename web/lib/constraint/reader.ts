// Turns the parts of a JSON schema into sets of values, each when it is first needed.

import { isRecord } from "../../shared/json.ts";
import { invalid } from "../errors.ts";
import type { Dfa } from "./dfa.ts";
import { type JsonObject, SchemaDocument } from "./document.ts";
import { about, MAX_NESTING, spend, tooLarge } from "./limits.ts";
import { memo } from "./memo.ts";
import { regexDfa, syntaxError } from "./regex.ts";
import { ANY, meetAll, NONE, Schema, type Shape, shapesOfValues } from "./shapes.ts";

/** One keyword of one schema. Each method reads its value as one type, or says what is wrong with it. */
export class Keyword {
  readonly reader: Reader;
  readonly owner: JsonObject;
  readonly name: string;
  readonly value: unknown;

  constructor(reader: Reader, owner: JsonObject, name: string, value = owner[name]) {
    this.reader = reader;
    this.owner = owner;
    this.name = name;
    this.value = value;
  }

  get path(): string {
    return this.reader.document.pathOf(this.owner);
  }

  get label(): string {
    return `"${this.name}" at ${this.path}`;
  }

  expected(what: string): never {
    throw invalid(`${this.label} must be ${what}.`);
  }

  sibling(name: string): Keyword | undefined {
    return this.owner[name] === undefined ? undefined : new Keyword(this.reader, this.owner, name);
  }

  /** The same keyword in another schema. */
  in(owner: JsonObject): Keyword {
    return new Keyword(this.reader, owner, this.name);
  }

  #member(value: unknown): Keyword {
    return new Keyword(this.reader, this.owner, this.name, value ?? null);
  }

  number(): number {
    return typeof this.value === "number" && !Number.isNaN(this.value)
      ? this.value
      : this.expected("a number");
  }

  count(): number {
    return this.number() >= 0 && !(this.number() % 1)
      ? this.number()
      : this.expected("a whole number, 0 or more");
  }

  string(): string {
    return typeof this.value === "string" ? this.value : this.expected("written with strings");
  }

  list(): Keyword[] {
    return Array.isArray(this.value)
      ? Array.from(this.value, (item) => this.#member(item))
      : this.expected("an array");
  }

  entries(): [string, Keyword][] {
    const entries = isRecord(this.value) ? Object.entries(this.value) : this.expected("an object");
    return entries.flatMap(([key, value]) => (value === undefined ? [] : [[key, this.#member(value)]]));
  }

  schema(): Schema {
    if (typeof this.value === "boolean") return this.value ? ANY : NONE;
    return isRecord(this.value) ? this.reader.schema(this.value) : this.expected("written with schemas");
  }

  branches(): (readonly Shape[])[] {
    return this.list().map((branch) => branch.schema().shapes);
  }

  /** With the flag u, as the standard asks, unless the pattern is only valid without it. */
  pattern(source: string): Dfa {
    return memo(this.reader.patterns, source, () => {
      const fault = syntaxError(source, "u");
      if (fault && syntaxError(source, "")) this.expected(`a regular expression. ${fault}`);
      return about(this.label, () => regexDfa(source, fault ? "" : "u", false));
    });
  }
}

export type Meaning = (keyword: Keyword) => readonly Shape[];
type Meanings = ReadonlyMap<string, Meaning>;

class Reader {
  readonly document: SchemaDocument;
  readonly patterns = new Map<string, Dfa>();
  readonly #schemas = new Map<JsonObject, Schema>();
  readonly #meanings: Meanings;
  #aliases = 0;

  constructor(root: JsonObject, meanings: Meanings) {
    this.#meanings = meanings;
    this.document = new SchemaDocument(root);
  }

  target(owner: JsonObject): Keyword {
    new Keyword(this, owner, "$ref").string();
    return new Keyword(this, owner, "$ref", this.document.target(owner));
  }

  schema(owner: JsonObject): Schema {
    return memo(this.#schemas, owner, () => {
      spend(20);
      const names = Object.keys(owner).filter(
        (name) => this.#meanings.has(name) && owner[name] !== undefined,
      );
      if (names.length === 0) return ANY;
      // OpenAPI's way to allow null, which writers put beside an enum or a reference as well as beside a type.
      const orNull = owner.nullable === true ? shapesOfValues([null], "") : [];
      // A bare reference is its target, so that both share their part of the program.
      if (names.join() === "$ref" && orNull.length === 0) {
        if (++this.#aliases > MAX_NESTING)
          tooLarge(MAX_NESTING, "references in a row, or it refers only to itself");
        const target = this.target(owner).schema();
        this.#aliases--;
        return target;
      }
      // The type comes first, since it cuts the others' alternatives short.
      names.sort((a, b) => Number(b === "type") - Number(a === "type"));
      return new Schema(this.document.pathOf(owner), () => [
        ...names.reduce((shapes, name) => {
          const keyword = new Keyword(this, owner, name);
          return about(keyword.label, () => meetAll(shapes, (this.#meanings.get(name) as Meaning)(keyword)));
        }, ANY.shapes),
        ...orNull,
      ]);
    });
  }
}

export function readSchema(root: unknown, meanings: Meanings): Schema {
  if (typeof root === "boolean") return root ? ANY : NONE;
  if (!isRecord(root)) throw invalid("A JSON schema must be an object or a Boolean.");
  return new Reader(root, meanings).schema(root);
}
