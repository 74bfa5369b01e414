import { html, nothing, type TemplateResult } from "lit";
import { readsAnything } from "../../elements/state/script.ts";
import { button, type View } from "../../elements/views/controls.ts";
import type { Page } from "../page.ts";
import type { Link } from "./link.ts";
import type { Replay } from "./replay.ts";

function explain(
  { models, site, canReplay }: Page,
  { noun, model: { name, source } }: Replay,
): TemplateResult {
  if (canReplay) return html`This ${noun} has a prompt of its own. Replaying it sets yours aside.`;
  const made = html`This ${noun} was made with a different model: <b><bdi>${name ?? "another toy table"}</bdi></b>.`;
  if (!name || (source && source === models.current.source)) {
    return html`${made} Its weights or version differ from those in use, so only the prompt and settings apply.`;
  }
  if (!source) return html`${made} It came from a file. Choose that file to replay the text.`;
  if (models.offered?.loading && models.offered.source === source) {
    return html`${made} The text will replay once that has loaded.`;
  }
  const listed = site.models.some((model) => model.source === source);
  return html`${made} Load it${listed ? "" : html` from <bdi>${source}</bdi>`} to replay the text.`;
}

function notice(page: Page, message: unknown, actions: unknown = nothing): TemplateResult {
  return html`<div class="notice" role="status">
    <p>${message}</p>
    ${actions} ${button("Dismiss", () => page.dismissLink(), true, "quiet")}
  </div>`;
}

function waitingNotice(page: Page, pending: Replay): View {
  const { model, starter, offered, current } = page.models;
  const onItsWay = starter?.loading ? starter.source === pending.model.source : offered?.isTable;
  if (!model || onItsWay) return nothing;
  if (page.canReplay)
    return notice(
      page,
      explain(page, pending),
      button("Replay", () => page.replayLink()),
    );
  const retell =
    pending.words &&
    readsAnything(model) &&
    button(`Open with ${current.name}`, () => page.replayLink(pending.words));
  return notice(page, explain(page, pending), retell || nothing);
}

function cutOffNotice(page: Page, link: Link): TemplateResult {
  const { tokens, stub = 0, model } = link;
  const replay = (label: string, ids: number[]): TemplateResult =>
    button(label, () => page.openLink({ ...link, tokens: ids, cursor: ids.length, stub: undefined }));
  const isNamed = model.fingerprint !== undefined;
  const doubt = isNamed ? "" : " It names no model, so the text is right only with the one that wrote it.";
  return notice(
    page,
    `This link seems cut off inside its text, so its last token is left out.${doubt}`,
    html`${isNamed ? nothing : replay("Replay", tokens)} ${replay("Add it anyway", [...tokens, stub])}`,
  );
}

/** Says why a link, a saved run or an earlier text has not replayed, or not in full. */
export function linkNotice(page: Page): View {
  const { pending, linkError, cutOff } = page;
  if (linkError) return notice(page, linkError.message);
  if (pending) return waitingNotice(page, pending);
  return cutOff ? cutOffNotice(page, cutOff) : nothing;
}
