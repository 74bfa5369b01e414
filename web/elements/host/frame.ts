import { css, html, type ReactiveController, type ReactiveElement, type TemplateResult } from "lit";
import { findBackdrop, watchBackdrop } from "../../shared/backdrop.ts";
import { commonStyles } from "../styles/base.ts";
import { palette } from "../styles/theme.ts";

/**
 * Keeps an element's content whole on any page: it shuts out inherited styles, suits its colours to what
 * lies behind it, and measures its room. The element adopts `frameStyles` and renders through `around`.
 */
export class Frame implements ReactiveController {
  /** The content's width in its own ems, as container queries count it. */
  width = 0;
  readonly #host: ReactiveElement;
  readonly #resizes = new ResizeObserver(() => this.#lookSoon());
  #watching?: AbortController;
  #request = 0;

  constructor(host: ReactiveElement) {
    this.#host = host;
    host.addController(this);
  }

  around(content: unknown): TemplateResult {
    return html`<div class="frame" lang="en" dir="ltr"><div class="content"><div class="stack">${content}</div></div><i hidden></i></div>`;
  }

  hostUpdated(): void {
    if (this.#watching || !this.#host.isConnected) return;
    this.#watching = new AbortController();
    watchBackdrop(this.#host, () => this.#lookSoon(), this.#watching.signal);
    this.#resizes.observe(this.#host);
    this.#look();
  }

  hostConnected(): void {
    this.#host.requestUpdate();
  }

  hostDisconnected(): void {
    this.#watching?.abort();
    this.#watching = undefined;
    this.#resizes.disconnect();
    cancelAnimationFrame(this.#request);
  }

  /** Waits for the next frame, since a resize during a ResizeObserver's call is an error in the page. */
  #lookSoon(): void {
    cancelAnimationFrame(this.#request);
    this.#request = requestAnimationFrame(() => this.#look());
  }

  #look(): void {
    const frame = this.#host.renderRoot.querySelector<HTMLElement>(".frame");
    const [content, probe] = frame?.children ?? [];
    if (!frame || !(probe instanceof HTMLElement)) return;
    const { scheme, color } = findBackdrop(this.#host, probe);
    const page = getComputedStyle(this.#host);
    const themed = ["text", "background"].some((name) => page.getPropertyValue(`--nextword-${name}`));
    frame.dataset.scheme = scheme;
    frame.style.setProperty("--backdrop", color ?? "initial");
    frame.classList.toggle("panel", !color && !themed);

    const width = content.clientWidth / Number.parseFloat(getComputedStyle(content).fontSize);
    if (width === this.width) return;
    this.width = width;
    queueMicrotask(() => this.#host.requestUpdate());
  }
}

/** A page's rules can outrank those for :host, but cannot reach inside. So the frame holds all that matters. */
export const frameStyles = [
  css`
    :host {
      display: block;
      writing-mode: horizontal-tb;
    }
    :host([hidden]) {
      display: none;
    }
    /* A size container asks for no width. Where a page shrinks things to fit, this asks for all there is. */
    .frame::after {
      content: "";
      display: grid;
      grid-template-columns: minmax(0, 1200px);
    }
    .frame {
      all: initial;
      visibility: inherit;
      pointer-events: inherit;
      interactivity: inherit;
      display: block;
      isolation: isolate;
      ${palette}
      color: var(--text);
      font: var(--nextword-font-size, medium) / 1.45 var(--font);
      -webkit-text-size-adjust: 100%;
      print-color-adjust: exact;
    }
    .content {
      container-type: inline-size;
      /* Invalid unless the author has set a size. The default follows the reader's setting, not the page's rem. */
      --authors-size: calc(1em + 0 * var(--nextword-font-size));
      font-size: var(--authors-size, 0.9375em);
    }
    .frame[data-scheme="dark"] {
      color-scheme: dark;
    }
    .frame[data-scheme="light"] {
      color-scheme: light;
    }
    .frame.panel {
      padding: clamp(0.6em, 3%, 1.5em);
      border-radius: var(--radius);
      background: var(--background);
    }
    /* Browsers leave a page's background out of a print. */
    @media print {
      .frame[data-scheme] {
        --backdrop: #fff !important;
        color-scheme: light;
      }
    }
  `,
  commonStyles,
  css`
    .content > .stack {
      gap: clamp(0.7em, 2.8cqw, 1.6em);
    }
  `,
];
