import { Queue } from "../../shared/queue.ts";
import { scriptUrls } from "../assets.ts";
import { Connection } from "./connection.ts";

/** A `quoteFrom` of this many characters compiles in about the time that a worker takes to start. */
export const LONG_SOURCE = 10_000;

/** Compiles slow constraints in a worker of their own, which holds up no other call and which an abort can end. */
export class SideCompiler {
  readonly #model: Connection;
  readonly #queue = new Queue(1);
  #last: { key: string; program: Int32Array } | undefined;

  constructor(model: Connection) {
    this.#model = model;
  }

  /** Gives the plain constraint with its `program`. */
  compile(constraint: object, signal: AbortSignal | undefined): Promise<object> {
    return this.#queue.run(signal, async () => {
      this.#model.throwIfClosed();
      signal?.throwIfAborted();
      const key = JSON.stringify(constraint);
      if (this.#last?.key !== key) {
        const side = new Connection();
        const compiling = side.call("compileConstraint", { scripts: scriptUrls(), constraint }, [signal]);
        this.#last = { key, program: await compiling.finally(() => side.close()) };
      }
      return { ...constraint, program: this.#last.program };
    });
  }
}
