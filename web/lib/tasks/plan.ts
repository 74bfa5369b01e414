/** Works out what to ask about a text, from a schema as the constraint compiler reads it. */
import { casesOf, isEmpty, maxLengthOf, textsOf, valueAt } from "../constraint/cases.ts";
import { ANY_TEXT, type Dfa, intersect, withLength } from "../constraint/dfa.ts";
import { Graph, RETURN } from "../constraint/graph.ts";
import { JsonWriter, numbersFor } from "../constraint/json.ts";
import { MEANINGS } from "../constraint/keywords.ts";
import { about, MAX_STEPS, spend, tooLarge, unsupported, withSteps } from "../constraint/limits.ts";
import { memo } from "../constraint/memo.ts";
import { type Meaning, readSchema } from "../constraint/reader.ts";
import { ANY, type Scalar, type Schema, type Shape } from "../constraint/shapes.ts";
import { Speller } from "../constraint/speller.ts";
import { NextwordError } from "../errors.ts";
import { numbersIn, type Stated } from "./numbers.ts";
import { runsOf } from "./runs.ts";

export interface Member {
  key: string;
  plan: Plan;
  required: boolean;
}

export type Plan = { description: string; nullable: boolean } & (
  | { kind: "object"; variants: Member[][] }
  | { kind: "list"; first: Plan[]; rest: Plan | undefined; min: number; max: number }
  | { kind: "fixed"; values: Scalar[] }
  | { kind: "boolean" }
  /** `answers` allows a space, a quoted run or number, and a line break. It is absent if the text has none that fits. */
  | { kind: "quoted"; answers: Int32Array | undefined; numbers: Stated[] }
);

const STEPS_PER_CHARACTER = 1000;
/** Each variant of an object is asked about in full. */
const MAX_VARIANTS = 64;
/** How often a schema is entered within itself. */
const MAX_RECURSION = 2;

const description: Meaning = ({ value }) =>
  typeof value === "string" ? ANY.shapes.map((shape) => ({ ...shape, notes: [value] })) : ANY.shapes;
const DESCRIBED = new Map([...MEANINGS, ["description", description]]);

/** `whole` allows each JSON text of the schema that invents no string, number or key. */
export function planFor(jsonSchema: unknown, text: string): { plan: Plan; whole: Int32Array } {
  return withSteps(MAX_STEPS + STEPS_PER_CHARACTER * text.length, () =>
    about("the schema", () => {
      const runs = runsOf(text);
      const numbers = numbersIn(text);
      const write = (name: string, passages: Dfa, numbers?: string[]): Int32Array => {
        const graph = new Graph();
        return graph.program(
          new JsonWriter(graph, new Speller(graph), { name, passages, numbers, namedKeysOnly: true }).write(
            jsonSchema,
          ),
        );
      };
      // A fault of the schema comes out here, apart from what this one text lacks.
      write("only the keys that it names", ANY_TEXT);
      const whole = orNotStated(() =>
        write(
          "the text's own words and numbers",
          runs,
          numbers.map(({ json }) => json),
        ),
      );
      return { plan: new Planner(runs, numbers).plan(readSchema(jsonSchema, DESCRIBED), []), whole };
    }),
  );
}

function orNotStated<Result>(write: () => Result): Result {
  try {
    return write();
  } catch (error) {
    if (!(error instanceof NextwordError) || error.code !== "invalid-argument") throw error;
    throw new NextwordError("not-stated", `${error.message} Allow null there, if a text may lack it.`);
  }
}

/** A draft that lacked a required value would be given up there, with all the answers after it. */
function canFill(plan: Plan): boolean {
  if (plan.nullable) return true;
  if (plan.kind === "quoted") return !!plan.answers;
  if (plan.kind === "object") return plan.variants.length > 0;
  if (plan.kind !== "list") return true;
  return [...plan.first, plan.rest].slice(0, plan.min).every((item) => item && canFill(item));
}

class Planner {
  readonly #runs: Dfa;
  readonly #numbers: Stated[];
  readonly #programs = new Map<unknown, Int32Array | null>();

  constructor(runs: Dfa, numbers: Stated[]) {
    this.#runs = runs;
    this.#numbers = numbers;
  }

  /** Where a schema allows several types, the one that it says most about is asked for. */
  plan(schema: Schema, outer: readonly Schema[]): Plan {
    spend(200);
    const cases = casesOf(schema);
    const common = {
      description: [...new Set(cases.flatMap(({ notes }) => notes))].join("; "),
      nullable: cases.some(({ values }) => values?.includes(null)),
    };
    const trail = [...outer, schema];
    const mayEnter = outer.filter((other) => other === schema).length < MAX_RECURSION;
    const objects = cases.filter((shape) => shape.properties.size + shape.required.length > 0);
    const free = cases.filter(({ kind, values }) => !values && (kind === "string" || kind === "number"));
    const list = cases.find(
      ({ kind, prefix, rest }) =>
        kind === "array" && (free.length === 0 || prefix.length > 0 || rest !== ANY),
    );
    const values = [...new Set(cases.flatMap((shape) => shape.values ?? []))].filter(
      (value) => value !== null,
    );

    if (objects.length > 0) {
      if (objects.length > MAX_VARIANTS) tooLarge(MAX_VARIANTS, "kinds of object in one place");
      const variants = (mayEnter ? objects : [])
        .map((shape) => this.#members(shape, trail))
        .filter((members) => members.every(({ plan, required }) => !required || canFill(plan)));
      return { ...common, kind: "object", variants };
    }
    if (list) {
      const { prefix, rest, min, max } = list;
      const first = mayEnter ? prefix.map((item) => this.plan(item, trail)) : [];
      return {
        ...common,
        kind: "list",
        first,
        rest: mayEnter ? this.plan(rest, trail) : undefined,
        min,
        max,
      };
    }
    const quoted = free.length > 0 ? this.#answers(free) : undefined;
    if (quoted && (quoted.answers || values.length === 0 || common.nullable))
      return { ...common, kind: "quoted", ...quoted };
    const keyless = cases.find(({ kind }) => kind === "object");
    if (
      keyless &&
      (outer.length === 0 || keyless.keyRules.some(({ value }) => value !== ANY && !isEmpty(value)))
    )
      throw unsupported(
        `The schema at ${schema.path} names no keys, and extract() invents none. Name them in "properties", or ask for a list.`,
      );
    if (keyless) return { ...common, kind: "object", variants: [[]] };
    if (values.length === 2 && values.includes(true) && values.includes(false))
      return { ...common, kind: "boolean" };
    return { ...common, kind: "fixed", values };
  }

  #members(shape: Shape, trail: readonly Schema[]): Member[] {
    return Array.from(new Set([...shape.properties.keys(), ...shape.required]), (key) => ({
      key,
      plan: this.plan(valueAt(shape, key), trail),
      required: shape.required.includes(key),
    }));
  }

  #answers(shapes: readonly Shape[]): { answers: Int32Array | undefined; numbers: Stated[] } {
    const strings = shapes.filter(({ kind }) => kind === "string");
    const fitting = new Set(
      shapes.flatMap((shape) =>
        numbersFor(
          shape,
          this.#numbers.map(({ json }) => json),
        ),
      ),
    );
    // Where a string will do, a code such as 00501 keeps its zeros.
    const numbers = this.#numbers.filter(
      ({ json, spelling }) => fitting.has(json) && !(strings.length > 0 && /^0\d/.test(spelling)),
    );
    const isPlain = strings.every(
      ({ patterns, formats, min, max }) =>
        patterns.length + formats.length === 0 && min <= 1 && max === Infinity,
    );
    const program = memo(this.#programs, isPlain ? `${strings.length} ${[...fitting]}` : shapes, () => {
      const graph = new Graph();
      const speller = new Speller(graph);
      const [answer, end] = [graph.node(), graph.text("\n", RETURN)];
      for (const shape of strings)
        speller.string(
          withLength(intersect(textsOf(shape), this.#runs), shape.min),
          maxLengthOf(shape),
          end,
          answer,
        );
      for (const { spelling } of numbers) graph.text(JSON.stringify(spelling), end, answer);
      return graph.liveNodes()(answer) ? graph.program(graph.text(" ", answer)) : null;
    });
    return { answers: program ?? undefined, numbers };
  }
}
