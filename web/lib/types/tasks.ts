import type { Abortable } from "./basics.ts";
import type { StandardJsonSchema } from "./constraints.ts";
import type { Result } from "./results.ts";

export interface Classifying<Label extends string = string> extends Abortable {
  /** Texts with their right labels. Three for each label help much, and they are read once for all later texts. */
  examples?: readonly { text: string; label: Label }[];
}

export interface Extracting extends Abortable {
  /** What the schema's descriptions do not say, such as whose address is meant. */
  instructions?: string;
  /** Texts with their right values. */
  examples?: readonly { text: string; value: unknown }[];
  /** The most tokens of JSON. By default only the context limits it. */
  maxTokens?: number;
}

export interface Tasks {
  /** Likeliest first, with probabilities that sum to 1. A record gives each label a description. */
  classify<Label extends string>(
    text: string,
    labels: readonly Label[] | Readonly<Record<Label, string>>,
    options?: Classifying<NoInfer<Label>>,
  ): Promise<{ label: Label; probability: number }[]>;
  /**
   * Fills a JSON Schema or Standard Schema from the text. A string that no `enum` or `const` fixes is a run of the
   * text's whole words, and a number is one that the text states. What the text does not say is null, or is left out,
   * where the schema allows that. The same arguments give the same value.
   */
  extract<Schema extends object>(
    text: string,
    schema: Schema,
    options?: Extracting,
  ): Promise<Result & { value: Schema extends StandardJsonSchema<infer Value> ? Value : unknown }>;
}
