import { html, nothing } from "lit";
import type { Token } from "nextword";
import type { Context } from "../state/experiment.ts";
import type { View } from "./controls.ts";
import { isEnd } from "./token.ts";

export const DEAD_END =
  "The table has no row for the end of this text, so it can only stop. A real model continues anything.";

/** Explains a table's empty answer to a prompt that it does not know. `first` is greedy's first token. */
export function deadEndNote(context: Context, first?: Token & { logprob: number }): View {
  const stuck = first?.logprob === 0 && isEnd(context, first) && context.models.current.isTable;
  return stuck ? html`<p class="notice" role="status">${DEAD_END}</p>` : nothing;
}
