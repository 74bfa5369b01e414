import type { Model, TokenConstraint } from "#core";
import { importOnDemand } from "./on-demand.ts";
import { unwrap } from "./unwrap.ts";

/** A program tends to use a few constraints again and again, and an automaton gets faster with use. */
const KEPT = 4;

/** Compiles constraints for one model. */
export class Constraints {
  readonly #model: Model;
  /** By their JSON, the latest last. */
  readonly #recent = new Map<string, TokenConstraint>();

  constructor(model: Model) {
    this.#model = model;
  }

  /** `use` must copy the constraint if it keeps it. */
  async with<Result>(plain: object, use: (constraint: TokenConstraint) => Result): Promise<Result> {
    const { compileConstraint } = await importOnDemand("constraints");
    const key = JSON.stringify(plain);
    const compiled =
      this.#recent.get(key) ??
      unwrap(this.#model.compile(compileConstraint(plain as Parameters<typeof compileConstraint>[0])));
    this.#recent.delete(key);
    this.#recent.set(key, compiled);
    for (const [oldKey, old] of [...this.#recent].slice(0, -KEPT)) {
      this.#recent.delete(oldKey);
      old.delete();
    }
    return use(compiled);
  }
}
