/** What an element's `table`, `recording`, `starter` and `model` attributes stand for. */
import type { Model, TableModel } from "nextword";
import { nameOf } from "../format.ts";
import { TOY } from "./model-choice.ts";
import { identityOf } from "./saved-models.ts";
import { isModel, type Offer } from "./shared-model.ts";
import { toError } from "./store.ts";

export type Table = TableModel["table"];

/** The `model` property: an address, or a model that the page has loaded or is loading, and will dispose of. */
export type ModelValue = string | Model | Promise<Model>;

export function tableOffer(table: Table | string | null | undefined): Offer {
  if (!table) return TOY;
  try {
    return { name: "Table", source: { table: typeof table === "string" ? JSON.parse(table) : table } };
  } catch (thrown) {
    throw new SyntaxError(`table is not valid JSON: ${toError(thrown).message}`);
  }
}

export function modelOffer(model: ModelValue, role?: Offer["role"]): Offer {
  if (typeof model !== "string") {
    if (!role && ("then" in Object(model) || isModel(model)))
      return { source: "", lent: model, name: "Model", nameIsGuess: true };
    throw new TypeError(
      `${role ?? "model"} must be a URL${role ? " or hf:owner/name" : ", hf:owner/name, a loaded model or the promise of one"}.`,
    );
  }
  try {
    const source = identityOf(model)?.source ?? new URL(model, document.baseURI).href;
    return { source, name: nameOf(model), role };
  } catch {
    throw new SyntaxError(`${role ?? "model"} must be a URL or hf:owner/name, not "${model}".`);
  }
}
