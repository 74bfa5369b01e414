export interface Abortable {
  /** An abort rejects with `signal.reason`, and harms no other call. */
  signal?: AbortSignal;
}

export interface Limits extends Abortable {
  /** New tokens; 256 by default, 1,024 for a reply that may think, and 8 for complete(). */
  maxTokens?: number;
  stop?: readonly string[];
}

export interface Token {
  id: number;
  /** Shows U+FFFD where the token holds only part of a character. */
  text: string;
  bytes: Uint8Array;
}
