/**
 * A schema that can describe itself in JSON Schema, as those of Zod (4.2 or later) and ArkType can. A
 * result's `value` then has its type, and has been through its `validate`, so defaults and transforms apply.
 * Its objects get no further properties unless it allows them.
 *
 * A check that JSON Schema cannot express, such as `refine`, cannot steer the text. If that check fails, or
 * if the schema refuses a bigint, the call rejects with "unsupported", and the error's `cause` is the result.
 */
export interface StandardJsonSchema<Value = unknown> {
  readonly "~standard": {
    readonly types?: { readonly output: Value } | undefined;
    readonly jsonSchema: { input(options: { target: "draft-2020-12" }): object };
  };
}

/**
 * Holds the text to JSON that is valid under a schema. Drafts 4 to 2020-12 are read, with draft 3's
 * `required: true` and `divisibleBy`, and OpenAPI's `nullable: true`. As the standard says, an unknown
 * keyword or format is only an annotation. These are enforced:
 *
 * - For any value: `type`, `enum`, `const`, `allOf`, `anyOf`, `oneOf`, `not`, `if`, `then` and `else`.
 * - `$ref` by pointer, `$id` or `$anchor`, recursive too. Keywords beside it also apply, in every draft.
 * - For numbers: `minimum`, `maximum`, their exclusive forms, and `multipleOf`.
 * - For strings: `minLength`, `maxLength`, `pattern` and `format`. A pattern may match any part of a string,
 *   so anchor it with `^` and `$`. It has the flag `u`, unless it is only valid without it.
 * - The formats `date`, `time`, `date-time`, `duration`, `email`, `hostname`, `ipv4`, `ipv6`, `uri`,
 *   `uri-reference`, `uri-template`, `url`, `uuid`, `json-pointer`, `relative-json-pointer`, `byte`, `int32`
 *   and `int64`, and the `iri` and `idn-` ones in ASCII.
 * - For arrays: `items`, `prefixItems`, `additionalItems`, `unevaluatedItems`, `minItems`, `maxItems`,
 *   `contains`, `minContains`, `maxContains` and `uniqueItems`.
 * - For objects: `properties`, `required`, `additionalProperties`, `unevaluatedProperties`,
 *   `patternProperties`, `propertyNames`, `minProperties`, `maxProperties`, `dependencies`,
 *   `dependentRequired` and `dependentSchemas`.
 *
 * These are refused as "unsupported", with a message that names the keyword and its path:
 *
 * - A `$ref` to another document, `$dynamicRef`, `$recursiveRef`, and draft 3's `extends` and `disallow`.
 * - A `multipleOf` whose digits, without the point, exceed 10,000, and the format `regex`.
 * - `uniqueItems`, unless the items are scalars from an enum or a short range of integers, or where an array
 *   must fail it.
 * - A `minProperties` that needs two or more keys which the schema does not name.
 * - `unevaluatedProperties` and `unevaluatedItems`, where what is evaluated depends on the value.
 *
 * A value has many valid spellings, and the model may write only these:
 *
 * - There is at most one space after `:` and `,`, and none anywhere else. Named keys and the values of `enum`
 *   and `const` are spelled as by `JSON.stringify`.
 * - Required properties come in the order of `properties`, and keys that the schema does not name come after
 *   them. An optional one may come at its place or at any later one. If more than five optional keys take
 *   part in a dependency, a `oneOf` or a `minProperties` above 1, those keep their order. Of two lists of
 *   properties, the first sets the order, unless the second has all its keys and more.
 * - Keys that the schema does not name may repeat, as JSON allows. So only one of them counts towards
 *   `minProperties`, and one that is needed to fail a `not` or a `oneOf` comes last.
 * - A number has at most 32 characters besides a sign and an exponent, or 15 if it must or must not be a
 *   multiple. An integer has no point or exponent. Bounds hold for the exact decimal and for the double that
 *   it parses to.
 * - `multipleOf` is exact in decimal, so 0.07 is a multiple of 0.01. A validator that divides doubles needs a
 *   tolerance to agree, such as Ajv's `multipleOfPrecision`.
 * - A format takes the forms on which validators agree, so there are no leap seconds or quoted mailboxes.
 */
export interface SchemaConstraint {
  /** A JSON Schema, or a {@link StandardJsonSchema}. */
  jsonSchema: object | boolean;
  /**
   * Every string value that no `enum` or `const` fixes must be a passage of this text. A passage is any run
   * of its characters, so it can be empty or end inside a word, unless `minLength`, `pattern` or `format`
   * narrows it. Keys and numbers need not be in the text.
   *
   * It may have 100,000 characters. Compiling takes about 0.3 s for 40,000, and each different `minLength`,
   * `pattern` or `format` costs up to as much again. So one of over 10,000 characters compiles in a worker of
   * its own, which an abort ends, while the model's other calls go on.
   */
  quoteFrom?: string;
}

/**
 * The text is exactly one of the `choices`, or a whole match of the `regex`, or JSON that fits a schema. It
 * is always valid UTF-8. After a text prompt, begin each choice with the space that the model expects.
 *
 * A pattern means what it means to JavaScript, with the flags `i`, `m`, `s`, `u` and `v`. One that is given
 * as a string gets the flag `u` if it is valid with it. Lookahead, `\b` and `\p{…}` work. Backreferences,
 * lookbehind, groups that set flags and classes that match strings are refused.
 *
 * A malformed constraint, or one that nothing matches, is an "invalid-argument". One that cannot be enforced
 * is "unsupported", and so is one past these limits:
 *
 * - Compiling may take 4 million steps, which is about a second, and 200 more for each character of
 *   `quoteFrom`. Steps are counted, not timed, so every machine refuses the same. 10,000 choices, 2,000
 *   properties or `\p{L}{1,200}` fit, and `maxLength` and `maxItems` cost nothing. `[ab]*a[ab]{40}` does not
 *   fit, nor does `uniqueItems` over an enum of 40 with no small `maxItems`.
 * - A pattern may have 50,000 characters, and 128 nested groups or lookaheads. A schema may have 128
 *   references in a row.
 * - A value may have 1,024 alternatives, once `allOf`, `anyOf`, `oneOf` and `if` are multiplied out.
 * - The shortest way to finish any part may have 100,000 steps, each a byte or less.
 */
export type Constraint = { choices: readonly string[] } | { regex: string | RegExp } | SchemaConstraint;

export interface Constraining<Given extends Constraint = Constraint> {
  /**
   * Holds all new text, and allows the end token only where the text is a whole match. It is like
   * `prefix_allowed_tokens_fn` in transformers, and `--json-schema` and `--grammar` in llama.cpp.
   *
   * Each token is drawn as if there were no limit, so `maxTokens` changes no text that fits in it. If a whole
   * match would no longer fit after that token, the draw is made again among the tokens that leave room. If
   * no match is sure to fit, the call is refused at the start, and the error's `details.needed` is the number
   * of tokens that it needs. That number is exact for choices. Otherwise it can be too high, so a very tight
   * limit may be refused although a match would fit.
   *
   * Where the constraint dictates the text, as in a property's name, only its usual tokens are allowed, and
   * they are read in one pass. A model that did not expect the text would otherwise spell it letter by
   * letter, and then misread it.
   *
   * `stop` and `ignoreEos` are refused beside it, since the constraint decides where the text may end.
   * `noRepeatNgramSize` yields where the constraint leaves only a repeat, but a `logitBias` that bans all
   * that is left is an error. If a table gives no probability to any allowed token, a whole match ends, and
   * any other text fails. A recording takes no constraint.
   */
  constraint?: Given;
}

/** What a constraint adds to a result's type. */
export type ValueOf<Given> = [Given] extends [{ jsonSchema: StandardJsonSchema<infer Value> }]
  ? { value: Value }
  : unknown;

export interface Choice {
  /** It is tokenized apart from the prompt, so after a text prompt it should start with its space. */
  text: string;
  /** The model's probability, scaled so that the choices sum to 1. */
  probability: number;
  /**
   * The model's own, as from `score`. If the choice is the start of others, their probabilities are taken out
   * of its own, so " New" gets nothing for " New York". A constrained result has its `logprob` by the same
   * rule.
   */
  logprob: number;
}
