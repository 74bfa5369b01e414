import { css, html } from "lit";
import { guard } from "lit/directives/guard.js";

let markdown: ((text: string) => unknown) | undefined;
let loading: Promise<void> | undefined;

/** Gives a promise only to the call that starts the download. If that fails, replies stay plain text. */
export function loadMarkdown(): Promise<void> | undefined {
  if (loading) return undefined;
  loading = import("./markdown.ts").then(
    (module) => {
      markdown = module.markdown;
    },
    () => undefined,
  );
  return loading;
}

/** Only a reply that has changed is parsed again. */
export function replyText(text: string, asWritten: boolean): unknown {
  const draw = asWritten ? undefined : markdown;
  return html`<div class="reading markdown" dir="auto">${guard([text, draw], () => draw?.(text) ?? html`<p class="verbatim">${text}</p>`)}</div>`;
}

export const replyTextStyles = css`
  .verbatim {
    white-space: pre-wrap;
  }
  .markdown {
    max-width: none;
    overflow-wrap: anywhere;
  }
  .markdown :is(p, pre, blockquote, ol, ul, table, hr) {
    margin: 0;
  }
  .markdown :is(p, pre, blockquote, ol, ul, table, hr):not(:first-child) {
    margin-top: 0.65em;
  }
  .markdown :is(ol, ul) {
    padding-inline-start: 1.6em;
    list-style: revert;
  }
  .markdown .headline {
    font-weight: 700;
  }
  .markdown code {
    padding: 0.1em 0.3em;
    border-radius: 4px;
    background: var(--surface);
    font: 0.78em / 1.5 ui-monospace, monospace;
  }
  .markdown pre {
    padding: 0.6em 0.8em;
    border: 1px solid var(--line);
    border-radius: calc(var(--radius) * 0.7);
    background: var(--surface);
    font: inherit;
    overflow-x: auto;
    direction: ltr;
  }
  .markdown pre code {
    display: block;
    width: max-content;
    padding: 0;
  }
  .markdown blockquote {
    padding-inline-start: 0.9em;
    border-inline-start: 3px solid var(--line);
  }
  .markdown hr {
    border: 0;
    border-top: 1px solid var(--line);
  }
  .markdown table {
    display: block;
    border-collapse: collapse;
    font-size: 0.9em;
    overflow-x: auto;
    overflow-wrap: normal;
  }
  .markdown :is(th, td) {
    padding: 0.3em 0.7em;
    border-bottom: 1px solid var(--line);
    text-align: start;
  }
  .markdown :is(th, td).center {
    text-align: center;
  }
  .markdown :is(th, td).right {
    text-align: right;
  }
`;
