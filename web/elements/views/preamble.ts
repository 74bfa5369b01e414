import { html, nothing } from "lit";
import { constraintSource } from "../state/constraint.ts";
import type { Experiment } from "../state/experiment.ts";
import { isUnrecorded } from "../state/recording.ts";
import { constraintField } from "./constraint.ts";
import { errorNote, type View } from "./controls.ts";
import { goesBeyond, unrecordedNotice } from "./dead-end.ts";

function failureNote({ error, context, settings }: Experiment): View {
  if (isUnrecorded(error)) return unrecordedNotice(context);
  const wordless =
    context.models.current.isTable && constraintSource(settings) && error?.message.includes("no chance");
  return html`${errorNote(error)}
    ${wordless ? html`<p class="hint">A table can write only the words that it lists. A real model can spell anything.</p>` : nothing}`;
}

/** What stands above a view: its constraint, and then why it has no results. In that order the field holds still. */
export function preamble(...experiments: [Experiment, ...Experiment[]]): View {
  const field = constraintField(experiments[0].context.setup);
  const failed = experiments.find((each) => each.error && !goesBeyond(each));
  if (field === nothing && !failed) return nothing;
  return html`<div class="preamble">${field} ${failed && failureNote(failed)}</div>`;
}
