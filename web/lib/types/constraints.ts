/** A schema that can describe itself in JSON Schema, as those of Zod and ArkType can. */
export interface StandardJsonSchema<Value = unknown> {
  readonly "~standard": {
    readonly types?: { readonly output: Value } | undefined;
    readonly jsonSchema: { input(options: { target: "draft-2020-12" }): object };
  };
}

export interface SchemaConstraint<Schema = object | boolean> {
  /** A JSON Schema, or a Standard JSON Schema object. */
  jsonSchema: Schema;
  /** Every string value that is not fixed by `enum` or `const` must be a passage of this text. */
  quoteFrom?: string;
}

/** A pattern must match the whole text. */
export type Constraint = { choices: readonly string[] } | { regex: string | RegExp } | SchemaConstraint;

export interface Constraining {
  /** Holds all new text. The end token is allowed only where the text is a whole match. */
  constraint?: Constraint;
}

/** A constraint that gives its result's `value` a type. */
export interface Typed<Value> {
  constraint: SchemaConstraint<StandardJsonSchema<Value>>;
}

export interface Choice {
  text: string;
  probability: number;
  /** The model's own, before the choices are scaled to sum to 1. */
  logprob: number;
}
