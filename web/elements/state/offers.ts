/** What an element's `table`, `recording`, `starter` and `model` attributes stand for. */
import type { TableModel } from "nextword";
import { nameOf } from "../format.ts";
import { TOY } from "./model-choice.ts";
import type { Offer } from "./shared-model.ts";
import { toError } from "./store.ts";

export type Table = TableModel["table"];

export function tableOffer(table: Table | string | null | undefined): Offer {
  if (!table) return TOY;
  try {
    return { name: "Table", source: { table: typeof table === "string" ? JSON.parse(table) : table } };
  } catch (thrown) {
    throw new SyntaxError(`table is not valid JSON: ${toError(thrown).message}`);
  }
}

export function modelOffer(model: string, role?: Offer["role"]): Offer {
  try {
    const source = model.startsWith("hf:") ? model : new URL(model, document.baseURI).href;
    return { source, name: nameOf(model), role };
  } catch {
    throw new SyntaxError(`${role ?? "model"} must be a URL or hf:owner/name, not "${model}".`);
  }
}
