import { css, html, nothing, type TemplateResult } from "lit";
import { cache } from "lit/directives/cache.js";
import type { Store } from "../elements/state/store.ts";
import { button, switchButton } from "../elements/views/controls.ts";
import { modelBar, modelBarStyles } from "../elements/views/model-bar.ts";
import "./work/kept.ts";
import { type DeviceStorage, offlineStatus } from "./device/device-storage.ts";
import { linkNotice } from "./explore/link-notice.ts";
import "./device/model-picker.ts";
import type { ModelPicker } from "./device/model-picker.ts";
import { offlineCopy } from "./offline/offline-copy.ts";
import { PageElement } from "./page-element.ts";
import type { PageView } from "./view.ts";
import { VIEWS } from "./views.ts";
import "./work/work-notice.ts";

const TITLE = document.title;

/** The frame around the views: navigation, heading and model. */
export class AppElement extends PageElement {
  static override styles = [
    PageElement.styles,
    modelBarStyles,
    css`
      :host {
        box-sizing: border-box;
        max-width: 80rem;
        margin: auto;
        padding: 0 clamp(1rem, 4vw, 2.5rem);
      }
      header {
        display: flex;
        flex-wrap: wrap;
        align-items: baseline;
        justify-content: space-between;
        column-gap: 1.5em;
        padding-top: 0.7em;
      }
      header a {
        padding: 0.6em 0 0.4em;
        color: var(--muted);
        text-decoration: none;
      }
      header .brand {
        font: 700 1.2em var(--text-font);
        color: var(--text);
      }
      .brand span {
        color: var(--highlight);
      }
      nav {
        display: flex;
        flex-wrap: wrap;
        column-gap: clamp(1em, 2.5vw, 2em);
      }
      nav a:hover,
      nav [aria-current] {
        color: var(--text);
      }
      nav [aria-current] {
        box-shadow: 0 2px 0 var(--highlight);
      }
      h1 {
        margin-top: 0.75em;
        font: 400 clamp(1.9em, 4vw, 2.7em) / 1.12 var(--text-font);
        letter-spacing: -0.015em;
      }
      .lede {
        max-width: 60em;
        margin-top: 0.4em;
        color: var(--muted);
        font-size: clamp(1.05em, 2vw, 1.2em);
      }
      /* Under "display: none", Firefox drops a field's undo history. */
      .offstage {
        visibility: hidden;
        height: 0;
        overflow: clip;
      }
      .model-bar .quiet {
        padding-inline: 0;
      }
      .model-bar .row {
        column-gap: 1.25em;
      }
      .model-bar {
        margin-block: 1.4em;
        padding-block: 0.55em;
        border-block: 1px solid var(--line);
      }
      .notice,
      main > .error {
        margin-bottom: 1.4em;
      }
      .notice {
        display: flex;
        flex-wrap: wrap;
        align-items: center;
        justify-content: space-between;
        gap: 0 1em;
      }
      .notice p {
        flex: 1 1 20em;
      }
      @media (width < 36em) {
        header {
          column-gap: 0.5em;
          padding-top: 0;
        }
        header .brand {
          font-size: 1.05em;
        }
        nav {
          column-gap: min(1em, 2.6vw);
          font-size: 0.87em;
        }
        h1 {
          margin-top: 0.6em;
          font-size: 1.3em;
        }
        .lede {
          margin-top: 0.25em;
          font-size: 0.9em;
          line-height: 1.3;
        }
        .model-bar {
          gap: 0 1em;
          margin-block: 0.6em;
          padding-block: 0.2em;
          font-size: 0.87em;
          line-height: 1.3;
        }
        .model-bar .row {
          row-gap: 0;
        }
        /* With nothing to report, the model's name and its button share a line. */
        .model-bar .routine span {
          position: absolute;
          width: 1px;
          height: 1px;
          overflow: hidden;
          clip-path: inset(50%);
        }
        .model-bar .routine b::after {
          content: none;
        }
      }
      footer {
        margin-top: 3em;
        padding-block: 1.25em 2.5em;
        border-top: 1px solid var(--line);
      }
    `,
  ];

  readonly #staying = new Set<PageView>();

  protected override stores(): Store[] {
    return [offlineCopy];
  }

  protected override render(): TemplateResult {
    const { page } = this;
    const current = this.#view;
    return html`<header>
        <a class="brand" href="#">Next<span>word</span></a>
        <nav aria-label="Views">
          ${VIEWS.map((view) => html`<a href="#${view.path}" aria-current=${view === current ? "page" : nothing}>${view.label}</a>`)}
        </nav>
      </header>
      <main>
        <h1>${current.title}</h1>
        <p class="lede reading">${current.lede}</p>
        ${modelBar(page.models, this.#modelActions())}
        ${linkNotice(page)}
        <nextword-work-notice .page=${page}></nextword-work-notice>
        ${this.#views(current)}
        <nextword-model-picker .page=${page}></nextword-model-picker>
      </main>
      <footer class="hint">
        Everything runs on this device, and nothing you type is sent anywhere.
        <span class="offline">${offlineStatus(page)}</span>
        These figures also work <a href="article.html">inside an article</a>.
        <nextword-kept .page=${page} @erase-all=${this.#eraseStorage}>
          <nextword-device-storage .page=${page}></nextword-device-storage>
        </nextword-kept>
      </footer>`;
  }

  protected override updated(): void {
    document.title = this.#view === VIEWS[0] ? TITLE : `${this.#view.label} · ${TITLE}`;
  }

  #views(current: PageView): TemplateResult {
    if (current.stays) this.#staying.add(current);
    return html`${cache(current.stays ? nothing : current.render(this.page))}
      ${[...this.#staying].map((view) => html`<div class=${view === current ? "" : "offstage"}>${view.render(this.page)}</div>`)}`;
  }

  get #view(): PageView {
    return VIEWS.find(({ path }) => path === this.page.route[0]) ?? VIEWS[0];
  }

  #eraseStorage(): void {
    void this.renderRoot.querySelector<DeviceStorage>("nextword-device-storage")?.eraseAll();
  }

  #modelActions(): TemplateResult {
    const { models } = this.page;
    const openPicker = (): unknown =>
      this.renderRoot.querySelector<ModelPicker>("nextword-model-picker")?.open();
    return html`${models.offered?.error || models.filesError ? button("Dismiss", () => models.withdraw(), true, "quiet") : nothing}
      ${switchButton("Choose a model", openPicker, true, "quiet")}`;
  }
}

customElements.define("nextword-app", AppElement);
