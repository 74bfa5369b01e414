import type { Abortable } from "./basics.ts";
import type { StandardJsonSchema } from "./constraints.ts";
import type { Result } from "./results.ts";

export interface Classifying<Label extends string = string> extends Abortable {
  /**
   * Texts with their right labels. Three for each label help much, and they are read once for all later
   * texts. The labels take turns until 2,048 tokens or half the context are full, and an example counts with
   * its first 600 characters.
   */
  examples?: readonly { text: string; label: Label }[];
}

export interface Extracting extends Abortable {
  /** What the schema's descriptions do not say, such as whose address is meant. */
  instructions?: string;
  /** Texts with their right values. As many are used as fit in 2,048 tokens or half the context. */
  examples?: readonly { text: string; value: unknown }[];
  /** The most tokens of JSON. By default only the context limits it. */
  maxTokens?: number;
}

export interface Tasks {
  /**
   * Gives each of up to 1,000 labels its probability, likeliest first. They sum to 1, so one wins even for a
   * text that fits none. A record gives each label a description.
   *
   * The model is asked in both directions: how likely each label is after the text, and how likely the text
   * is after each label (the noisy channel of Min et al., 2022). Both prompts are plain text, so a base model
   * serves too.
   */
  classify<Label extends string>(
    text: string,
    labels: readonly Label[] | Readonly<Record<Label, string>>,
    options?: Classifying<NoInfer<Label>>,
  ): Promise<{ label: Label; probability: number }[]>;
  /**
   * Fills a JSON Schema or a {@link StandardJsonSchema} from a text of up to 100,000 characters, which must
   * fit in the context. The model is asked for each field in turn, by its key and its description, and the
   * same arguments give the same value. The result's `text` is the JSON, and its `steps` give the model's
   * probabilities for that JSON after the questions.
   *
   * - A string is a run of the text's whole words. A `pattern` or a `format` narrows the choice, and nothing
   *   is converted to fit it.
   * - A number is one that the text states, as in 1,299.00, 1.299,00, 1 299,00, 85k, $1.2M, 1.5e3, or English
   *   words such as twenty-five. 1,299 is read as a thousand and more. So is 1.299 if the field is an
   *   integer, or if the text has a decimal comma or counts in euros.
   * - An `enum` or a Boolean is the model's judgement of the text.
   * - An object gets only the keys that the schema names. A map, or a schema that names no keys, is refused.
   *   So is a union of over 64 kinds of object, as "unsupported". A recursive schema is entered twice.
   * - What the text does not say is null if the schema allows that, and is otherwise left out if it is
   *   optional. A required field that cannot be null gets the model's best guess. If the text has nothing at
   *   all that could fill it, the call rejects with "not-stated".
   */
  extract<Schema extends object>(
    text: string,
    schema: Schema,
    options?: Extracting,
  ): Promise<Result & { value: Schema extends StandardJsonSchema<infer Value> ? Value : unknown }>;
}
