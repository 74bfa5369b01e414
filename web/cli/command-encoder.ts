// The C++ that only the command needs to write its files. It is a small module of its own, built from wasm/encoder.

import createModule, { type MainModule } from "../../build/wasm/command-encoder.js";
import { NextwordError } from "../lib/errors.ts";

export type CommandEncoder = MainModule;

export function startCommandEncoder(): Promise<CommandEncoder> {
  return createModule({
    onOutOfMemory(): never {
      throw new NextwordError("out-of-memory", "There is not enough memory to write the file.");
    },
  });
}
