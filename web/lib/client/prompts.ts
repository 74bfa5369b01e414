import { renderChat } from "../chat/render.ts";
import { invalid } from "../errors.ts";
import type { WirePrompt } from "../protocol.ts";
import type { Abortable, Prompt, Templating } from "../types.ts";
import type { LoadedModel } from "../worker/services.ts";
import { checkOptions, isRecord, record, type Schema } from "./checks.ts";
import type { Connection } from "./connection.ts";
import { checkedText } from "./schemas.ts";

const templating: Schema<Templating> = { templateVariables: record };

/** A call as the worker takes it. */
export interface Prepared<Options> {
  prompt: WirePrompt;
  options: Options;
}

/** Turns what callers give as a prompt into what the worker reads. */
export class Prompts {
  readonly #connection: Connection;
  readonly #chatTemplate: LoadedModel["chatTemplate"];

  constructor(connection: Connection, loaded: LoadedModel) {
    this.#connection = connection;
    this.#chatTemplate = loaded.chatTemplate;
  }

  /** Checks all of a call's options, and uses up those that shape the prompt. */
  async prepare<Options extends Abortable>(
    prompt: Prompt,
    given: (NoInfer<Options> & Templating) | undefined,
    schema: Schema<Options>,
  ): Promise<Prepared<Options>> {
    const { templateVariables, ...rest } = checkOptions(given, { ...schema, ...templating });
    const options = rest as Options;
    this.#connection.throwIfClosed();
    if (Array.isArray(prompt) && isRecord(prompt[0]))
      return { prompt: await renderChat(this.#chatTemplate, prompt, templateVariables), options };
    if (templateVariables)
      throw invalid("templateVariables applies only to a prompt that is a list of messages.");
    return { prompt: checkedText(prompt, "prompt"), options };
  }
}
