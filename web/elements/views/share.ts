import { html, type ReactiveControllerHost, type TemplateResult } from "lit";
import { runAsCode, runAsJson } from "../state/export.ts";
import type { Run } from "../state/run.ts";
import { button } from "./controls.ts";

/** How long a word of confirmation stays. */
const CONFIRM_MS = 2500;

export function download(name: string, content: string, type = "application/json"): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

/** Copies texts for an element, and has it confirm each for a moment. */
export class Copier {
  /** What was copied a moment ago. */
  last?: { text: string; message: string };
  readonly #host: ReactiveControllerHost;
  #timer?: ReturnType<typeof setTimeout>;

  constructor(host: ReactiveControllerHost) {
    this.#host = host;
  }

  async copy(what: string, text: string): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      this.#show({ text, message: `${what} copied.` });
    } catch {
      // Pages without HTTPS, and many frames, have no clipboard.
      window.prompt(`${what} to copy`, text);
    }
  }

  #show(last?: Copier["last"]): void {
    this.last = last;
    this.#host.requestUpdate();
    clearTimeout(this.#timer);
    if (last) this.#timer = setTimeout(() => this.#show(), CONFIRM_MS);
  }
}

/** Ways to take a run away. */
export function shareView(run: Run, copier: Copier): TemplateResult {
  // A prompt or a constraint that was refused has made no run.
  const exists = !(run.error && run.reading);
  return html`
    ${button("Save as JSON", () => download("nextword-run.json", runAsJson(run)), exists, "quiet")}
    ${button("Copy as code", () => copier.copy("Code", runAsCode(run)), exists, "quiet")}
    <span class="hint" role="status">${copier.last?.message}</span>
  `;
}
