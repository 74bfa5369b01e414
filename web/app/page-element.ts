import { type CSSResultGroup, css, LitElement, type PropertyDeclarations } from "lit";
import type { Store } from "../elements/state/store.ts";
import { baseStyles } from "../elements/styles/base.ts";
import { Watch } from "../elements/watch.ts";
import type { Page } from "./page.ts";

export const readingStyles = css`
  h2 {
    font: 400 1.75em / 1.2 var(--text-font);
  }
  .reading {
    max-width: 38em;
    font: 1.2em / 1.55 var(--text-font);
  }
`;

/** A part of the page. It renders again when the route, the model or the saved models change. */
export class PageElement extends LitElement {
  static override properties: PropertyDeclarations = { page: { attribute: false } };

  static override styles: CSSResultGroup = [baseStyles, readingStyles];

  declare page: Page;

  constructor() {
    super();
    new Watch(this, () => [this.page, this.page.models, this.page.device, ...this.stores()]);
  }

  /** Further state that the element shows. */
  protected stores(): (Store | undefined)[] {
    return [];
  }
}
