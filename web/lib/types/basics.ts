export interface Abortable {
  /** An abort rejects at once with `signal.reason`, and harms no other call. */
  signal?: AbortSignal;
}

export interface Limits extends Abortable {
  /**
   * The most new tokens. The default is 256, or 1,024 for a reply that may think, or 8 for `complete`. It is
   * `max_new_tokens` in transformers, and `--n-predict` in llama.cpp.
   */
  maxTokens?: number;
  /**
   * The text ends before the first of these. It is `stop_strings` in transformers, and `--reverse-prompt` in
   * llama.cpp.
   */
  stop?: readonly string[];
}

export interface Token {
  id: number;
  /** Shows U+FFFD where the token holds only part of a character. */
  text: string;
  bytes: Uint8Array;
}
