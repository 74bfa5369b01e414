import { css, html, nothing } from "lit";
import type { Store } from "../../elements/state/store.ts";
import { button, type View } from "../../elements/views/controls.ts";
import { PageElement } from "../page-element.ts";
import { type WorkRecord, work } from "./work.ts";

const PANEL = "“What this page keeps”, at the foot of the page";

function complaint({ format: { label }, trouble, value, clashed }: WorkRecord<unknown>): string | undefined {
  const leftAlone = "It is left as it is, and your new work there is not being saved.";
  if (trouble === "newer")
    return `A newer version of this page stored “${label}”. ${leftAlone} Reload to get that version.`;
  if (trouble === "damaged")
    return `What is stored of “${label}” is damaged. ${leftAlone} Copy or erase it under ${PANEL}.`;
  if (trouble && value !== undefined) {
    return trouble === "full"
      ? `Storage is full, so your latest work lasts only until you leave. Copy it, or make room under ${PANEL}.`
      : "This browser refuses storage, so your work lasts only until you leave. Copy what you want to keep.";
  }
  return clashed
    ? `Another tab changed “${label}” at the same time. Its version is under ${PANEL}.`
    : undefined;
}

/** Says when work is not being saved. It stays in sight while the page scrolls. */
class WorkNotice extends PageElement {
  static override styles = [
    PageElement.styles,
    css`
      :host {
        position: sticky;
        top: 0;
        z-index: 5;
      }
      .notice {
        display: flex;
        align-items: center;
        justify-content: space-between;
        gap: 0.5em;
        margin-bottom: 1.4em;
        border-color: var(--highlight);
      }
      button {
        flex: none;
      }
    `,
  ];

  readonly #dismissed = new Set<string>();

  protected override stores(): Store[] {
    return [work];
  }

  protected override render(): View {
    const message = work.records.map(complaint).find((each) => each && !this.#dismissed.has(each));
    if (!message) return nothing;
    const dismiss = (): void => {
      this.#dismissed.add(message);
      this.requestUpdate();
    };
    return html`<div class="notice"><p role="alert">${message}</p>${button("Dismiss", dismiss, true, "quiet")}</div>`;
  }
}

customElements.define("nextword-work-notice", WorkNotice);
