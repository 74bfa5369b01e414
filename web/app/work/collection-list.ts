import { css, html, nothing, type TemplateResult } from "lit";
import { switchButton, type View } from "../../elements/views/controls.ts";
import type { Collection, Dated, Entry } from "./collection.ts";

const dates = new Intl.DateTimeFormat("en-US", { dateStyle: "medium", timeStyle: "short" });
const LONGEST_TITLE = 120;

/** The pieces that are not open. A deleted one keeps its row, so that a double click meets no other's button. */
export function collectionList<T extends Dated>(
  title: string,
  collection: Collection<T>,
  nameOf: (value: T) => string,
): View {
  const { others } = collection;
  if (others.length === 0) return nothing;
  const row = ({ id, value, deleted }: Entry<T>): TemplateResult => {
    const name = nameOf(value).slice(0, LONGEST_TITLE);
    return html`<li>
      ${deleted ? switchButton("Undo the deletion", () => collection.restore(id), true, "quiet") : switchButton(name, () => collection.open(id), true, "quiet")}
      <span class="hint">${dates.format(value.changed)}</span>
      <button type="button" class="quiet" aria-label="Delete ${name}" aria-disabled=${deleted} @click=${() => collection.delete(id)}>${deleted ? "Deleted" : "Delete"}</button>
    </li>`;
  };
  return html`<details class="collection">
    <summary>${title} (${others.filter(({ deleted }) => !deleted).length})</summary>
    <ul>${others.map(row)}</ul>
  </details>`;
}

export const collectionListStyles = css`
  .collection li {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    padding-block: 0.4em;
    border-bottom: 1px solid var(--line);
  }
  .collection li > :first-child {
    justify-self: start;
    max-width: 100%;
    min-height: 1.8em;
    padding: 0;
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .collection li > :last-child {
    grid-area: 1 / 2 / 3;
  }
`;
