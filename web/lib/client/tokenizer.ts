import type { Token, Tokenizer } from "../types.ts";
import { bindMembers } from "./bind-members.ts";
import { boolean, checkOptions } from "./checks.ts";
import * as schemas from "./schemas.ts";
import type { Backend } from "./session.ts";

export class RemoteTokenizer implements Tokenizer {
  readonly #backend: Backend;

  constructor(backend: Backend) {
    this.#backend = backend;
    bindMembers(this);
  }

  async tokenize(text: string, options?: { special?: boolean }): Promise<Token[]> {
    const { connection, vocabulary } = this.#backend;
    const { special = false } = checkOptions(options, { special: boolean });
    schemas.text(text, "text");
    return vocabulary.tokens(await connection.call("tokenize", { text, special }));
  }

  async detokenize(ids: readonly number[]): Promise<string> {
    schemas.tokenIds(ids, "ids");
    return this.#backend.connection.call("detokenize", { ids: [...ids] });
  }

  dispose(): void {
    this.#backend.connection.close();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
