import { css, html, nothing, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";
import { CONSTRAINT_KEYS, type ConstraintKind, constraintKind } from "../state/constraint.ts";
import type { Settings } from "../state/settings.ts";
import type { Setup } from "../state/setup.ts";
import { inputValue, type View } from "./controls.ts";

const KINDS: Record<ConstraintKind, { label: string; help: string; example: string }> = {
  choices: {
    label: "Choices",
    help: "Separate them with commas, or give a JSON list.",
    example: "sofa, roof, moon",
  },
  regex: {
    label: "Pattern",
    help: "A regular expression without slashes. Spaces count.",
    example: " (sofa|roof) all (day|night)\\.",
  },
  "json-schema": {
    label: "JSON schema",
    help: "The new text will be JSON that fits it.",
    example: `{ "type": "object",
  "properties": { "place": { "type": "string", "maxLength": 12 }, "asleep": { "type": "boolean" } },
  "required": ["place", "asleep"], "additionalProperties": false }`,
  },
};

/** Each kind keeps its text, and starts with an example. */
function switchTo(kind: ConstraintKind | "none", settings: Settings): Partial<Settings> {
  if (kind === "none") return { constraint: kind };
  const key = CONSTRAINT_KEYS[kind];
  return { constraint: kind, [key]: settings[key] || KINDS[kind].example, stage: "constraint" };
}

export function constraintPicker(setup: Setup): TemplateResult {
  const current = constraintKind(setup.settings);
  const pick = (event: Event): void =>
    setup.change(switchTo(inputValue(event) as ConstraintKind | "none", setup.settings));
  return html`<label class="labelled picker"><span class="hint">Constraint</span>
    <select @change=${pick}>
      <option value="none" .selected=${live(!current)}>None</option>
      ${Object.entries(KINDS).map(([kind, { label }]) => html`<option value=${kind} .selected=${live(kind === current)}>${label}</option>`)}
    </select>
  </label>`;
}

/** The text of the constraint, if one is switched on. */
export function constraintField(setup: Setup): View {
  const kind = constraintKind(setup.settings);
  if (!kind) return nothing;
  const key = CONSTRAINT_KEYS[kind];
  const { label, help } = KINDS[kind];
  return html`<div class="labelled constraint">
    <label class="hint" for="constraint">${label}</label>
    <textarea id="constraint" rows="1" aria-describedby="constraint-help" spellcheck="false" autocapitalize="off"
      autocorrect="off" .value=${setup.settings[key]}
      @input=${(event: Event) => setup.change({ constraint: kind, [key]: inputValue(event) })}></textarea>
    <p class="hint" id="constraint-help">${help}</p>
  </div>`;
}

export const constraintStyles = css`
  .preamble {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 0.5em;
  }
  .labelled {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    align-items: baseline;
    gap: 0.2em 0.9em;
  }
  .labelled textarea {
    field-sizing: content;
    max-height: 9em;
    resize: none;
  }
  .constraint textarea {
    font-family: ui-monospace, monospace;
  }
  .constraint p {
    grid-column: 2;
  }
  @supports not (field-sizing: content) {
    .constraint textarea {
      resize: vertical;
    }
  }
  @container (width < 36em) {
    .constraint textarea {
      max-height: 5.2em;
    }
    .constraint p {
      grid-column: span 2;
    }
  }
`;
