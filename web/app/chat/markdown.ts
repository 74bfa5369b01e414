// Draws a model's Markdown from the parser's tokens. Its text only ever becomes text nodes, never markup or an
// address, so a reply can neither run nor fetch anything.
import { html, nothing, type TemplateResult } from "lit";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";

export function markdown(text: string): unknown {
  try {
    return draw(Lexer.lex(text, { gfm: true, breaks: true }));
  } catch {
    // A model that loops can nest quotes or lists deeper than the stack.
    return html`<p class="verbatim">${text}</p>`;
  }
}

function draw(tokens: readonly Token[]): unknown[] {
  return tokens.map((token, at) =>
    isMistaken(token, tokens[at - 1]?.raw, tokens[at + 1]?.raw) ? token.raw : drawToken(token as MarkedToken),
  );
}

/**
 * Markdown finds emphasis in 2*3*4, 5~10 or 20~30, and __init__. A model means it only around whole words. Scripts
 * that put no spaces between words are left to the parser.
 */
function isMistaken({ type, raw }: Token, before = "", after = ""): boolean {
  if (!["em", "strong", "del"].includes(type)) return false;
  const [last, next] = [before.slice(-1), after.slice(0, 1)];
  return (
    /^__\w+__$/.test(raw) || /[\p{Cased}\d]/u.test(last + next) || /[)\]]/.test(last) || /[([]/.test(next)
  );
}

function drawToken(token: MarkedToken): unknown {
  switch (token.type) {
    case "space":
      return nothing;
    case "paragraph":
      return html`<p>${draw(token.tokens)}</p>`;
    // A model's headings would muddle the page's own outline.
    case "heading":
      return html`<p class="headline">${draw(token.tokens)}</p>`;
    case "code":
      return html`<pre tabindex="0"><code>${token.text}</code></pre>`;
    case "blockquote":
      return html`<blockquote>${draw(token.tokens)}</blockquote>`;
    case "list":
      return list(token);
    case "table":
      return table(token);
    case "hr":
      return html`<hr />`;
    case "br":
      return html`<br />`;
    case "strong":
      return html`<strong>${draw(token.tokens)}</strong>`;
    case "em":
      return html`<em>${draw(token.tokens)}</em>`;
    case "del":
      return html`<del>${draw(token.tokens)}</del>`;
    case "codespan":
      return html`<code>${token.text}</code>`;
    case "link":
    case "image":
      return link(token);
    case "escape":
      return token.text;
    case "text":
      return token.tokens ? draw(token.tokens) : token.text.replace(/&#?\w+;/g, characterOf);
    case "html":
      return token.block ? html`<p class="verbatim">${token.raw.trimEnd()}</p>` : token.raw;
    default:
      return token.raw;
  }
}

/** An address that is its own label shows once. The parser adds a scheme to one that has none. */
function link({ href, text, tokens }: Tokens.Link | Tokens.Image): unknown {
  const isOwnLabel = ["", "http://", "mailto:"].some((scheme) => scheme + text === href);
  return isOwnLabel ? text : text ? html`${draw(tokens)} (${href})` : href;
}

function list({ ordered, start, items }: Tokens.List): TemplateResult {
  const drawn = items.map(({ tokens }) => html`<li>${draw(tokens)}</li>`);
  return ordered ? html`<ol start=${start}>${drawn}</ol>` : html`<ul>${drawn}</ul>`;
}

function table({ header, rows }: Tokens.Table): TemplateResult {
  const cell = ({ header, align, tokens }: Tokens.TableCell): TemplateResult =>
    header
      ? html`<th scope="col" class=${align ?? ""}>${draw(tokens)}</th>`
      : html`<td class=${align ?? ""}>${draw(tokens)}</td>`;
  return html`<table tabindex="0">
    <thead><tr>${header.map(cell)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${row.map(cell)}</tr>`)}</tbody>
  </table>`;
}

/** The browser knows every character reference, such as "&amp;". In an attribute, it leaves unknown ones whole. */
function characterOf(reference: string): string {
  return new DOMParser().parseFromString(`<body title="${reference}">`, "text/html").body.title;
}
