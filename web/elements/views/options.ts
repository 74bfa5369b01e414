import { html, nothing, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";
import {
  CUTS,
  DRY_SHAPE,
  keysOn,
  NUMBERS,
  type NumberKey,
  PENALTIES,
  parseSetting,
} from "../state/settings.ts";
import type { Setup } from "../state/setup.ts";
import { slider } from "./controls.ts";

type OptionsFor = "stages" | "steps" | "compare" | "beams";

interface Group {
  title: string;
  keys: readonly NumberKey[];
  other?: TemplateResult;
}

const DRY_NOTE = html`<p class="hint note">“Don’t repeat yourself” penalises a token that would carry on a phrase
  that was said before, and more for a longer one. 0.8 is usual.</p>`;

function seedField(setup: Setup): TemplateResult {
  const change = (event: Event): void => {
    const input = event.target as HTMLInputElement;
    if (input.reportValidity()) setup.change(parseSetting("seed", input.value));
  };
  return html`<label class="field">Seed
    <input type="number" required min="0" max=${NUMBERS.seed.max}
      .value=${String(setup.settings.seed)} @change=${change} />
  </label>`;
}

function orderSwitch(setup: Setup): TemplateResult {
  const last = setup.settings.order === "temperature-last";
  const change = (): void => setup.change({ order: last ? "temperature-first" : "temperature-last" });
  return html`<label class="check">
    <input type="checkbox" .checked=${live(last)} @change=${change} /> Trim before temperature
  </label>`;
}

/** The options for which `view` has no control of its own. */
function groups(setup: Setup, view: OptionsFor): Group[] {
  const penalties: Group[] = [
    { title: "Penalties", keys: PENALTIES.filter((key) => key !== "dry") },
    { title: "DRY", keys: ["dry", ...DRY_SHAPE], other: DRY_NOTE },
  ];
  if (view === "beams") return penalties;
  const cuts: NumberKey[] = ["minP", "topNSigma", "typicalP", "epsilonCutoff", "etaCutoff"];
  return [
    { title: "Cuts", keys: view === "compare" ? ["topK", ...cuts] : cuts, other: orderSwitch(setup) },
    ...penalties,
    { title: "Run", keys: view === "stages" ? [] : ["maxTokens"], other: seedField(setup) },
  ];
}

function countOn(setup: Setup, keys: readonly NumberKey[]): string {
  const { length } = keysOn(setup.settings, [...PENALTIES, ...CUTS]).filter((key) => keys.includes(key));
  return length > 0 ? ` (${length} on)` : "";
}

/** The rarer options, folded away. A narrow element shows one group at a time, which keeps its figure in view. */
export function moreOptions(setup: Setup, view: OptionsFor): TemplateResult {
  const all = groups(setup, view);
  const keys = all.flatMap((group) => group.keys);
  return html`<details class="more">
    <summary>More options${countOn(setup, keys)}</summary>
    <div class="groups">
      ${all.map(
        (group, index) => html`<label class="group-tab">
            <input type="radio" name="group" ?checked=${index === 0} />${group.title}${countOn(setup, group.keys)}
          </label>
          <fieldset class="group">
            <legend>${group.title}</legend>
            <div class="options">${group.keys.map((key) => slider(setup, key))} ${group.other ?? nothing}</div>
          </fieldset>`,
      )}
    </div>
  </details>`;
}
