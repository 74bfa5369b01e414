/**
 * Writes a JSON schema in a short form for a model to read. Nothing in it has quotes, since a small model that has seen
 * `"city": "Oslo"` writes just that, whatever it is asked.
 */

import { isRecord } from "../../shared/json.ts";
import { type JsonObject, SchemaDocument } from "../constraint/document.ts";
import { MAX_STEPS, withSteps } from "../constraint/limits.ts";

/** The constraint knows the rest of a long enum. */
const MAX_LISTED_VALUES = 24;

/** Whatever comes after about `room` characters is left out. A malformed schema is left for the compiler to refuse. */
export function sketchSchema(root: object | boolean, room: number): string {
  const document = withSteps(MAX_STEPS, () => new SchemaDocument(root));
  const trail = new Set<JsonObject>();
  let left = room;

  function counted(text: string): string {
    left -= text.length + 2;
    return text;
  }

  function each<Item>(items: unknown, write: (item: Item) => string): string[] {
    const texts: string[] = [];
    for (const item of Array.isArray(items) ? items : []) {
      if (left <= 0) return [...texts, "..."];
      texts.push(write(item));
    }
    return texts;
  }

  function sketch(schema: unknown): string {
    if (!isRecord(schema)) return counted("any");
    if (left <= 0 || trail.has(schema)) return "...";
    trail.add(schema);
    const parts = [
      schema.$ref === undefined ? counted("") : sketch(document.target(schema)),
      own(schema),
      ...each(schema.allOf, sketch),
      each(schema.anyOf ?? schema.oneOf, sketch).join(" | "),
    ];
    trail.delete(schema);
    const type = parts.filter((part) => part && part !== "any").join(" & ") || "any";
    const note = [schema.format, schema.description].filter((text) => typeof text === "string").join(", ");
    return (
      type + (schema.nullable === true ? " | null" : "") + (note && ` (${counted(note.slice(0, room))})`)
    );
  }

  function own(schema: JsonObject): string {
    const values = "const" in schema ? [schema.const] : schema.enum;
    if (Array.isArray(values)) {
      const spell = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
      const listed = each(values.slice(0, MAX_LISTED_VALUES), (value) =>
        counted(spell(value).slice(0, room)),
      );
      const type = values.some((value) => typeof value === "string") ? "string " : "";
      return `${type}(one of ${listed.join(", ")}${values.length > MAX_LISTED_VALUES ? ", ..." : ""})`;
    }
    const types = [schema.type ?? (schema.properties ? "object" : schema.items ? "array" : [])].flat();
    return each(types, (type) => {
      if (type === "array") return `[${items(schema).join(", ")}]`;
      const members = type === "object" ? properties(schema) : [];
      return members.length > 0 ? `{${members.join(", ")}}` : counted(String(type));
    }).join(" | ");
  }

  function items({ prefixItems, items }: JsonObject): string[] {
    return [...each(prefixItems ?? items, sketch), ...(isRecord(items) ? [sketch(items), "..."] : [])];
  }

  function properties({ properties, required, additionalProperties }: JsonObject): string[] {
    const needed = new Set(Array.isArray(required) ? required : []);
    const named = each<[string, unknown]>(
      Object.entries(isRecord(properties) ? properties : {}),
      ([key, member]) => `${counted(key.slice(0, room))}${needed.has(key) ? "" : "?"}: ${sketch(member)}`,
    );
    return isRecord(additionalProperties) ? [...named, `string: ${sketch(additionalProperties)}`] : named;
  }

  return sketch(root);
}
