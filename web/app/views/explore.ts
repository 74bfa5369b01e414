import { css, html, type TemplateResult } from "lit";
import { copy } from "../../elements/views/share.ts";
import { PageElement } from "../page-element.ts";
import type { PageView } from "./view.ts";

const CONFIRM_MS = 2500;

class ExploreElement extends PageElement {
  static override properties = { message: { state: true } };

  static override styles = [
    PageElement.styles,
    css`
      button.quiet {
        padding-inline: 0;
      }
    `,
  ];

  declare private message?: string;

  protected override render(): TemplateResult {
    return html`<nextword-explorer .context=${this.page} .run=${this.page.run}>
      <button slot="share" type="button" class="quiet" aria-live="polite" @click=${this.#copyLink}>${this.message || "Copy link"}</button>
    </nextword-explorer>`;
  }

  async #copyLink(): Promise<void> {
    this.message = await copy("Link", this.page.url);
    setTimeout(() => {
      this.message = undefined;
    }, CONFIRM_MS);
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
