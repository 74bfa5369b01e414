import { css, html, type TemplateResult } from "lit";
import { fileButton } from "../../elements/views/controls.ts";
import { Copier } from "../../elements/views/share.ts";
import { PageElement } from "../page-element.ts";
import type { PageView } from "../view.ts";
import { isJson, ViewFiles } from "../work/view-files.ts";

class ExploreElement extends PageElement {
  static override styles = [
    PageElement.styles,
    css`
      [slot] {
        display: contents;
      }
      button.quiet {
        padding-inline: 0;
      }
    `,
  ];

  readonly #copier = new Copier(this);

  readonly #files = new ViewFiles(this, { wants: isJson, take: (file) => this.#open(file) });

  protected override render(): TemplateResult {
    return html`<nextword-explorer .context=${this.page} .run=${this.page.run}>
      <div slot="share">
        <button type="button" class="quiet" aria-live="polite" @click=${() => this.#copier.copy("Link", this.page.url)}
          >${this.#copier.last?.message ?? "Copy link"}</button>
        ${fileButton("Open JSON", ".json", (file) => this.#files.open(file), "quiet")}
      </div>
    </nextword-explorer>`;
  }

  #open(file: File): void {
    void this.page.openSavedRun(file);
    // The text, or the reason why there is none, appears at the top.
    scrollTo(0, 0);
  }
}

customElements.define("nextword-explore-view", ExploreElement);

export const exploreView: PageView = {
  path: "",
  label: "Explore",
  title: "How a language model picks the next word",
  lede: "It scores every possible token, and one is drawn by chance. Then it does that again.",
  render: (page) => html`<nextword-explore-view .page=${page}></nextword-explore-view>`,
};
