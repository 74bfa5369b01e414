/** A schema that can describe itself in JSON Schema, as those of Zod and ArkType can. */
export interface StandardJsonSchema<Value = unknown> {
  readonly "~standard": {
    readonly types?: { readonly output: Value } | undefined;
    readonly jsonSchema: { input(options: { target: "draft-2020-12" }): object };
  };
}

export interface SchemaConstraint {
  /** A JSON Schema, or a Standard JSON Schema object. */
  jsonSchema: object | boolean;
  /** Every string value that is not fixed by `enum` or `const` must be a passage of this text. */
  quoteFrom?: string;
}

/** A pattern must match the whole text. */
export type Constraint = { choices: readonly string[] } | { regex: string | RegExp } | SchemaConstraint;

export interface Constraining<Given extends Constraint = Constraint> {
  /** Holds all new text. The end token is allowed only where the text is a whole match. */
  constraint?: Given;
}

/** What a constraint adds to a result's type. */
export type ValueOf<Given> = [Given] extends [{ jsonSchema: StandardJsonSchema<infer Value> }]
  ? { value: Value }
  : unknown;

export interface Choice {
  text: string;
  probability: number;
  /** The model's own, before the choices are scaled to sum to 1. */
  logprob: number;
}
