/** Text (with a BOS where the model wants one), exact token ids, or a chat. */
export type Prompt = string | readonly number[] | readonly Message[];

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}

export interface Templating {
  /** Variables for the chat template, such as `enable_thinking` or a fixed date. */
  templateVariables?: Record<string, unknown>;
}
