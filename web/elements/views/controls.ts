import { html, nothing, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";
import { NUMBERS, type NumberKey, PENALTIES, parseSetting } from "../state/settings.ts";
import type { Setup } from "../state/setup.ts";

export type View = TemplateResult | typeof nothing;

const NEVER_OFF: readonly NumberKey[] = ["temperature", "maxTokens", "beams", "depth"];

export function inputValue(event: Event): string {
  return (event.target as HTMLInputElement).value;
}

export function slider(setup: Setup, key: NumberKey): TemplateResult {
  const { label, initial, min, max, step } = NUMBERS[key];
  const value = setup.settings[key];
  const text = value === initial && !NEVER_OFF.includes(key) ? "off" : String(value);
  return html`<label class="slider">
    <span>${label}</span><b aria-hidden="true">${text}</b>
    <input type="range" aria-label=${label} aria-valuetext=${text}
      min=${min} max=${Math.max(max, value)} step=${step} .value=${live(String(value))}
      @input=${(event: Event) => setup.change({ [key]: Number(inputValue(event)) })} />
  </label>`;
}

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

/** The rarer options, folded away, with those for which `view` has no slider of its own. */
export function moreOptions(setup: Setup, view: "stages" | "steps" | "compare"): TemplateResult {
  const extra = ({ stages: [], steps: ["maxTokens"], compare: ["maxTokens", "topK"] } as const)[view];
  const keys = [...extra, "minP", "typicalP", "epsilonCutoff", "etaCutoff", ...PENALTIES] as const;
  const on = keys.filter((key) => key !== "maxTokens" && setup.settings[key] !== NUMBERS[key].initial);
  return html`<details class="more">
    <summary>More options${on.length > 0 ? ` (${on.length} on)` : ""}</summary>
    <div class="options">
      ${keys.map((key) => slider(setup, key))} ${seedField(setup)} ${orderSwitch(setup)}
    </div>
  </details>`;
}

/** A button that keeps the keyboard's focus while it is unavailable. */
export function button(label: string, act: () => unknown, enabled = true, kind = ""): TemplateResult {
  const click = (): unknown => enabled && act();
  return html`<button type="button" class=${kind} aria-disabled=${!enabled} @click=${click}>${label}</button>`;
}

export function errorNote(error: Error | undefined): View {
  return error ? html`<p class="error" role="alert">${error.message}</p>` : nothing;
}
