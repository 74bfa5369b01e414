import { css, html, nothing, type TemplateResult } from "lit";
import { button, type View } from "../../elements/views/controls.ts";
import type { Copier } from "../../elements/views/share.ts";
import { type Chat, LONGEST_REPLY } from "./chat.ts";
import type { Reply, Turn } from "./conversation.ts";
import { replyText, replyTextStyles } from "./reply-text.ts";

const MARKS: Record<NonNullable<Reply["cut"]>, string> = {
  stopped: "This reply is unfinished.",
  length: `This reply was cut off after ${LONGEST_REPLY} tokens.`,
  "context-full": "This reply was cut off, because the model’s context is full.",
  failed: "This reply failed.",
};

/** What the log needs of the view around it. */
export interface LogHost {
  /** The texts of the replies to show without formatting. */
  asWritten: ReadonlySet<string>;
  copier: Copier;
  toggleFormatting(text: string): void;
  show(index: number, shown: number): void;
  start(act: "continue" | "retry"): void;
}

export function chatLog(chat: Chat, host: LogHost): TemplateResult[] {
  return chat.turns.map((turn, index) => {
    const { text, reasoning, models, cut, forgot } = turn.replies[turn.shown];
    const last = index === chat.turns.length - 1;
    const growing = last && chat.replying;
    const actions = html`<div class="row actions">
      ${last ? writingActions(chat, turn, host) : nothing} ${replyPicker(chat, index, host)} ${textActions(text, host)}
    </div>`;
    return html`<div class="message user">
        <p class="unseen">You</p>
        <p class="reading verbatim" dir="auto">${turn.message}</p>
      </div>
      <div class="message assistant">
        <p class="hint"><bdi>${models.join(", then ")}</bdi></p>
        ${thought(reasoning, growing && !text)}
        ${replyText(text || (growing ? "…" : ""), host.asWritten.has(text))}
        ${growing ? nothing : [marks(cut ? MARKS[cut] : text.trim() ? "" : "The model said nothing.", forgot), actions]}
      </div>`;
  });
}

function thought(reasoning: string | undefined, growing: boolean): View {
  if (!reasoning?.trim()) return nothing;
  return html`<details class="thought hint">
    <summary>${growing ? "Thinking…" : "Thought"}</summary>
    <p class="verbatim" dir="auto">${reasoning}</p>
  </details>`;
}

function marks(ending: string, forgot = false): View {
  if (!ending && !forgot) return nothing;
  return html`<p class="hint ending-mark">${ending} ${forgot ? "The earliest messages no longer fit the context, so the model did not see them." : ""}</p>`;
}

function writingActions(chat: Chat, { replies, shown }: Turn, host: LogHost): TemplateResult {
  const { current } = chat.context.models;
  const ready = current.model?.info.chat === true && !chat.busy;
  const { cut, models } = replies[shown];
  const canGoOn = cut !== undefined && (cut !== "context-full" || models.at(-1) !== current.name);
  return html`${canGoOn ? button("Continue", () => host.start("continue"), ready) : nothing}
    ${button("Retry", () => host.start("retry"), ready)}`;
}

function replyPicker({ turns, busy }: Chat, index: number, host: LogHost): View {
  const { replies, shown } = turns[index];
  if (replies.length < 2) return nothing;
  return html`<span class="row replies">
    ${button("Previous", () => host.show(index, shown - 1), !busy && shown > 0, "quiet")}
    <span class="hint">Reply ${shown + 1} of ${replies.length}</span>
    ${button("Next", () => host.show(index, shown + 1), !busy && shown < replies.length - 1, "quiet")}
  </span>`;
}

function textActions(text: string, host: LogHost): View {
  if (text.trim() === "") return nothing;
  return html`<span class="row replies">
    ${button(host.copier.last?.text === text ? "Copied" : "Copy", () => host.copier.copy("Reply", text), true, "quiet")}
    ${button(host.asWritten.has(text) ? "Show formatted" : "Show as written", () => host.toggleFormatting(text), true, "quiet")}
  </span>`;
}

export const chatLogStyles = [
  replyTextStyles,
  css`
    .message {
      position: relative;
    }
    .user {
      justify-self: end;
      max-width: 85%;
      padding: 0.6em 1em;
      border-radius: var(--radius);
      background: var(--surface);
      overflow-wrap: anywhere;
    }
    .thought p {
      margin-bottom: 0.75em;
      padding-inline-start: 0.9em;
      border-inline-start: 3px solid var(--line);
      overflow-wrap: anywhere;
    }
    .ending-mark {
      margin-top: 0.5em;
      font-style: italic;
    }
    .actions {
      gap: 0 0.5em;
      margin-top: 0.4em;
      font-size: 0.93em;
    }
    .replies {
      gap: 0;
    }
    .replies:first-child {
      margin-inline-start: -0.6em;
    }
    .replies button {
      font-weight: 400;
    }
  `,
];
