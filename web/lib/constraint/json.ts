// Writes the JSON texts of a schema into a graph.
import { invalid } from "../errors.ts";
import { arrayAutomaton } from "./arrays.ts";
import { admits, casesOf, isEmpty, maxLengthOf, textsOf, valueAt } from "./cases.ts";
import { ANY_TEXT, type Dfa, intersect, withLength } from "./dfa.ts";
import { type Graph, RETURN, type Spell } from "./graph.ts";
import { MEANINGS } from "./keywords.ts";
import { about } from "./limits.ts";
import { memo } from "./memo.ts";
import { NumberWriter } from "./numbers.ts";
import { writeObject } from "./objects.ts";
import { readSchema } from "./reader.ts";
import { itemAt, NONE, type Schema, type Shape } from "./shapes.ts";
import type { Speller } from "./speller.ts";

/** So many of an enum's shortest values are tried for the fewest tokens. */
const CLOSING_VALUES = 16;

/** A text from which the values that the schema does not fix must come. */
export interface Source {
  /** For an error. */
  name: string;
  passages: Dfa;
  /** As JSON. */
  numbers?: readonly string[];
  namedKeysOnly?: boolean;
}

/** Those of some JSON numbers that the shape allows. */
export function numbersFor(shape: Shape, numbers: readonly string[]): string[] {
  const fits = (json: string) => !(shape.integer && json.includes(".")) && admits(shape, Number(json));
  return shape.kind === "number" ? [...new Set(numbers)].filter(fits) : [];
}

export class JsonWriter {
  readonly #graph: Graph;
  readonly #speller: Speller;
  readonly #numbers: NumberWriter;
  readonly #source: Source | undefined;
  readonly #parts = new Map<Schema, number>();
  readonly #waiting: Schema[] = [];
  readonly #ids = new Map<object, number>();
  readonly #texts = new Map<string, Dfa>();

  constructor(graph: Graph, speller: Speller, source?: Source) {
    this.#graph = graph;
    this.#speller = speller;
    this.#numbers = new NumberWriter(graph, speller.plain);
    this.#source = source;
  }

  /** The part that reads one value of the schema. */
  write(jsonSchema: unknown): number {
    const root = readSchema(jsonSchema, MEANINGS);
    const start = this.#value(root);
    for (let schema = this.#waiting.pop(); schema; schema = this.#waiting.pop()) {
      const from = this.#value(schema);
      const cases = casesOf(schema);
      about(`the schema at ${schema.path}`, () => {
        for (const shape of cases) this.#writeShape(shape, from);
      });
    }
    const isLive = this.#graph.liveNodes();
    if (isLive(start)) return start;
    const quoting = this.#source ? ` with ${this.#source.name}` : "";
    const culprit = this.#culprit(root, isLive);
    const [banned] = culprit.shapes.flatMap((shape) =>
      shape.required.filter((key) => valueAt(shape, key) === NONE),
    );
    const cause =
      banned === undefined
        ? quoting
        : `: "required" names ${JSON.stringify(banned)}, which it does not allow`;
    throw invalid(`No value can be written for the schema at ${culprit.path}${cause}.`);
  }

  #value(schema: Schema): number {
    return memo(this.#parts, schema, () => {
      this.#waiting.push(schema);
      return this.#graph.node();
    });
  }

  /** The innermost required part that has no value. */
  #culprit(root: Schema, isLive: (node: number) => boolean): Schema {
    const trail = new Set([root]);
    const isDead = (schema: Schema) => isEmpty(schema) || !isLive(this.#parts.get(schema) ?? RETURN);
    const needs = (shape: Shape) =>
      shape.kind === "array" && shape.min > 0
        ? [itemAt(shape, 0)]
        : shape.required.map((key) => valueAt(shape, key));
    for (const schema of trail) {
      const inner = schema.shapes.flatMap(needs).find((part) => part !== NONE && isDead(part));
      if (inner) trail.add(inner);
    }
    return [...trail].pop() as Schema;
  }

  #writeShape(shape: Shape, from: number): void {
    const stated = this.#source?.numbers;
    if (shape.values)
      this.#writeTexts(
        shape.values.map((value) => JSON.stringify(value)),
        from,
      );
    else if (shape.kind === "number" && stated) this.#writeTexts(numbersFor(shape, stated), from);
    else if (shape.kind === "number") this.#numbers.write(shape, from);
    else if (shape.kind === "string")
      this.#speller.string(this.#textsOf(shape), maxLengthOf(shape), RETURN, from);
    else if (shape.kind === "array") this.#writeArray(shape, from);
    else
      writeObject(shape, from, {
        graph: this.#graph,
        speller: this.#speller,
        value: (schema) => this.#value(schema),
        namedKeysOnly: this.#source?.namedKeysOnly,
      });
  }

  #writeTexts(texts: string[], from: number): void {
    texts.sort((a, b) => a.length - b.length);
    texts.forEach((text, rank) => {
      const write = () => this.#graph.text(text, RETURN, from);
      if (rank < CLOSING_VALUES) this.#graph.closing(write);
      else write();
    });
  }

  /** Strings with the same rules share an automaton, which matters when it is that of a long source. */
  #textsOf(shape: Shape): Dfa {
    const ids = [...shape.patterns, ...shape.formats].map((rule) =>
      memo(this.#ids, rule, () => this.#ids.size),
    );
    return memo(this.#texts, `${ids} ${shape.min}`, () =>
      withLength(intersect(textsOf(shape), this.#source?.passages ?? ANY_TEXT), shape.min),
    );
  }

  #writeArray(shape: Shape, from: number): void {
    const graph = this.#graph;
    const { dfa, items } = arrayAutomaton(shape);
    const spell: Spell = (before, symbols, to, state) => {
      const item = state === 0 ? before : graph.node();
      if (state > 0) graph.text(",", graph.optional(" ", item), before);
      for (const [low, high] of symbols) {
        for (const schema of items.slice(low, high + 1)) graph.call(this.#value(schema), to, item);
      }
    };
    const write = (counted: boolean) => graph.automaton(dfa, spell, counted);
    graph.text("[", graph.atMost(shape.max, dfa, write, graph.text("]", RETURN)), from);
  }
}
