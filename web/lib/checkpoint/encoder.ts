// The C++ that only the converter needs. It is a small module of its own, built from wasm/encoder.

import createModule, { type MainModule } from "../../../build/wasm/encoder.js";
import { NextwordError } from "../errors.ts";

export type Encoder = MainModule;

/** Start one for each file: its memory never shrinks, and is freed with it. */
export function startEncoder(): Promise<Encoder> {
  return createModule({
    onOutOfMemory(): never {
      throw new NextwordError("out-of-memory", "There is not enough memory to convert it.");
    },
  });
}
