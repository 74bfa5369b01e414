import { NextwordError } from "../errors.ts";

/** The core returns its errors, since a throw would skip C++ destructors. This throws them. */
export function unwrap<T>(result: T | Error): T {
  if (!(result instanceof Error)) return result;
  const { code, message, details } = result as NextwordError;
  throw new NextwordError(code, message, { details });
}
