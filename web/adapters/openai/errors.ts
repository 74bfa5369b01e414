import { NextwordError } from "nextword";
import { SAME_MEANING } from "./names.ts";

/** A request that OpenAI's servers would also answer with an error of the 400s. */
export class RequestError extends Error {
  readonly param: string | null;
  readonly code: string;
  readonly status: number;

  constructor(message: string, param: string | null, code = "invalid_value", status = 400) {
    super(message);
    this.param = param;
    this.code = code;
    this.status = status;
  }
}

export function unsupported(param: string, detail = ""): RequestError {
  return new RequestError(`Nextword does not support ${param}${detail}.`, param, "unsupported_parameter");
}

/** The status, and the body in OpenAI's shape. */
export function describeError(thrown: unknown): { status: number; body: object } {
  const error = thrown instanceof NextwordError ? translate(thrown) : thrown;
  if (error instanceof RequestError) {
    const { message, param, code, status } = error;
    return { status, body: { error: { message, type: "invalid_request_error", param, code } } };
  }
  const message = error instanceof Error ? error.message : String(error);
  const code = error instanceof NextwordError ? error.code : null;
  return { status: 500, body: { error: { message, type: "server_error", param: null, code } } };
}

function translate(error: NextwordError): Error {
  const { code, message } = error;
  if (code === "context-full") return new RequestError(message, null, "context_length_exceeded");
  if (code === "unsupported") return new RequestError(message, null, "unsupported_value");
  if (code !== "invalid-argument") return error;
  // The library's messages start with its own name for the option.
  const [subject = ""] = /^\w+/.exec(message) ?? [];
  const names = Object.entries({ ...SAME_MEANING, tool_choice: "toolChoice" });
  const [param] = names.find(([, option]) => option === subject) ?? [];
  return param
    ? new RequestError(param + message.slice(subject.length), param)
    : new RequestError(message, subject === "messages" || subject === "tools" ? subject : null);
}
