/**
 * The kinds of failure.
 *
 * - "invalid-argument": an option is unknown, or a value has the wrong type, is out of range or is past a
 *   limit.
 * - "network": a download failed.
 * - "bad-model": the file is damaged, or is no model.
 * - "unsupported": Nextword cannot run an architecture, tokenizer, tensor type, template or schema keyword.
 * - "environment": the page forbids workers or WebAssembly, or Node is too old.
 * - "out-of-memory": the model or the text does not fit. If even a small allocation fails, the model must be
 *   loaded again.
 * - "crashed": WebAssembly trapped or aborted, through a bug in Nextword or the engine. Load the model again.
 * - "context-full": the text does not fit in the context.
 * - "unrecorded": the text has left a recording.
 * - "not-stated": the text given to `extract` has nothing that could fill a required field.
 * - "disposed": the model or the session has been disposed of.
 */
export type ErrorCode =
  | "invalid-argument"
  | "network"
  | "bad-model"
  | "unsupported"
  | "environment"
  | "out-of-memory"
  | "crashed"
  | "context-full"
  | "unrecorded"
  | "not-stated"
  | "disposed";

/**
 * Every failure of the library but an abort. The message names the cause, and `code` gives its kind. The
 * model stays usable, unless the message says to load it again. Then its worker has ended, and all its calls,
 * running or later, reject at once with that error.
 */
export class NextwordError extends Error {
  /** Node prints the class's name with an error, and a minifier would shorten it to a letter. */
  static override readonly name = "NextwordError";
  override readonly name = "NextwordError";
  readonly code: ErrorCode;
  /** For "context-full", or a `maxTokens` too low for a constraint: how many tokens the call needs, and how many it has. */
  declare readonly details?: { needed: number; available: number };

  constructor(code: ErrorCode, message: string, options?: ErrorOptions & Pick<NextwordError, "details">) {
    super(message, options);
    this.code = code;
    if (options?.details) this.details = options.details;
  }

  /** Each of the package's bundles has a copy of this class, and `instanceof` must hold across them. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: subclasses inherit this method, and keep the usual test.
    if (this !== NextwordError) return Function.prototype[Symbol.hasInstance].call(this, value);
    return value instanceof Error && value.name === "NextwordError";
  }
}

export function invalid(message: string, options?: ErrorOptions): NextwordError {
  return new NextwordError("invalid-argument", message, options);
}
