// A schema as a document: where each part stands, and what a `$ref` points to. Nothing is ever fetched.

import { isRecord } from "../../shared/json.ts";
import { invalid } from "../errors.ts";
import { MAX_NESTING, spend, tooLarge, unsupported } from "./limits.ts";

export type JsonObject = Record<string, unknown>;

/** The base of a document that names none. */
const DEFAULT_BASE = "schema://local/";

/** Their members are named by the schema's author, so none is a keyword. */
const MAPS = /^(properties|patternProperties|definitions|\$defs|dependencies|dependentSchemas)$/;

/** In data, an `$id` means nothing. */
type Role = "schema" | "map" | "data";

/** The role of a keyword's value, or undefined if it is never read. */
function roleOf(keyword: string): Role | undefined {
  if (keyword === "enum" || keyword === "const") return "data";
  if (/^(default|examples?)$/.test(keyword)) return undefined;
  return MAPS.test(keyword) ? "map" : "schema";
}

function absolute(reference: string, base: string): [resource: string, fragment: string] | undefined {
  try {
    const url = reference.startsWith("#") ? base + reference : new URL(reference, base).href;
    const [resource, ...fragment] = url.split("#");
    return [resource, decodeURIComponent(fragment.join("#"))];
  } catch {
    return undefined;
  }
}

export class SchemaDocument {
  /** 3, 4, 6 or 7, or Infinity for a later draft or none. */
  readonly draft: number;
  readonly #places = new Map<unknown, { path: string; base: string }>();
  readonly #named = new Map<string, unknown>();

  constructor(root: unknown) {
    this.draft = Number((isRecord(root) && /draft-0(\d)/.exec(String(root.$schema))?.[1]) || Infinity);
    this.#named.set(`${DEFAULT_BASE}#`, root);
    this.#index(root, "#", DEFAULT_BASE, "schema", 0);
  }

  #index(value: unknown, path: string, outerBase: string, role: Role, depth: number): void {
    spend(4);
    const isJson = /^(string|boolean|object)$/.test(typeof value) || Number.isFinite(value);
    if (role === "data" && !isJson) throw invalid(`The schema at ${path} is not JSON.`);
    if (typeof value !== "object" || value === null) return;
    if (depth > MAX_NESTING) tooLarge(MAX_NESTING, "levels of nesting");
    const hasKeywords = role === "schema" && isRecord(value);
    const base = hasKeywords ? this.#register(value, outerBase) : outerBase;
    if (!this.#places.has(value)) this.#places.set(value, { path, base });
    for (const [key, member] of Object.entries(value)) {
      const inner = hasKeywords ? member !== undefined && roleOf(key) : role === "data" ? role : "schema";
      const step = key.replaceAll("~", "~0").replaceAll("/", "~1");
      if (inner) this.#index(member, `${path}/${step}`, base, inner, depth + 1);
    }
  }

  /** Records the names that a schema gives itself, and returns its base. */
  #register(schema: JsonObject, outerBase: string): string {
    const id = schema.$id ?? (this.draft > 4 && this.draft < Infinity ? undefined : schema.id);
    const [base, anchor] = (typeof id === "string" && absolute(id, outerBase)) || [outerBase, undefined];
    for (const name of [anchor, schema.$anchor, schema.$dynamicAnchor]) {
      const key = `${base}#${name}`;
      if (typeof name === "string" && !this.#named.has(key)) this.#named.set(key, schema);
    }
    // Without `$schema`, a plain `id` may be a mere label, so it must not move the base of an inner part.
    return schema.$id !== undefined || this.draft <= 4 || this.#places.size === 0 ? base : outerBase;
  }

  pathOf(part: object): string {
    return this.#places.get(part)?.path ?? "#";
  }

  /** What the schema's `$ref` points to. */
  target(schema: JsonObject): unknown {
    const reference = String(schema.$ref);
    const where = `"$ref" at ${this.pathOf(schema)}`;
    const [resource, fragment = ""] =
      absolute(reference, this.#places.get(schema)?.base ?? DEFAULT_BASE) ?? [];
    const root = this.#named.get(`${resource}#`);
    if (root === undefined && !reference.startsWith("#")) {
      throw unsupported(`Cannot enforce ${where}: ${reference} is outside the schema, and is never fetched.`);
    }
    const found = fragment.startsWith("/")
      ? (follow(root, fragment) ??
        follow(reference.startsWith("#") && this.#named.get(`${DEFAULT_BASE}#`), fragment))
      : this.#named.get(`${resource}#${fragment}`);
    if (found === undefined)
      throw invalid(`${where} points to ${reference}, which the schema does not have.`);
    return found;
  }
}

function follow(root: unknown, pointer: string): unknown {
  let value = root;
  for (const step of pointer.split("/").slice(1)) {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
    value = (value as JsonObject)[key];
  }
  return value;
}
