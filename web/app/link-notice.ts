import { html, nothing, type TemplateResult } from "lit";
import { button, type View } from "../elements/views/controls.ts";
import type { Link } from "./state/link.ts";
import type { Page } from "./state/page.ts";

function explain({ models, site, canReplay }: Page, { model: { name, source } }: Link): TemplateResult {
  if (canReplay) return html`This link has a text of its own. Replaying it replaces your prompt.`;
  const made = html`This link was made with a different model: <b><bdi>${name ?? "another toy table"}</bdi></b>.`;
  if (!name || source === models.current.source) {
    return html`${made} Its weights or version differ from those in use, so only the prompt and settings apply.`;
  }
  if (!source) return html`${made} It came from a file. Choose that file to replay the text.`;
  const listed = site.models.some((model) => model.source === source);
  return html`${made} Load it${listed ? "" : html` from <bdi>${source}</bdi>`} to replay the text.`;
}

/** Says why a link has not replayed. */
export function linkNotice(page: Page): View {
  const { pending, linkError, models } = page;
  const onItsWay = models.starter?.loading && models.starter.source === pending?.model.source;
  const message = linkError?.message ?? (pending && models.model && !onItsWay && explain(page, pending));
  if (!message) return nothing;
  return html`<div class="notice" role="status">
    <p>${message}</p>
    ${page.canReplay ? button("Replay", () => page.replayLink()) : nothing}
    ${button("Dismiss", () => page.dismissLink(), true, "quiet")}
  </div>`;
}
