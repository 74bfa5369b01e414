import { css, html, nothing, type TemplateResult } from "lit";
import type { Step, Token } from "nextword";
import {
  bits,
  ending,
  formatChance,
  formatCount,
  formatNumber,
  formatOdds,
  plural,
  textOf,
} from "../../format.ts";
import type { View } from "../../views/controls.ts";
import { described } from "../../views/token.ts";
import type { Surprise } from "../state/surprise.ts";
import { capitalise, quote, quoteIn } from "../words.ts";
import { label, needsModel, textField } from "./parts.ts";
import { type Marks, strip } from "./strip.ts";

/** The darkest shade: a chance of one in a million. */
const MOST_BITS = 20;
/** Above this entropy, the model hesitates among hundreds of tokens. */
const WIDE_OPEN_BITS = 8;

function formatBits(amount: number): string {
  return `${formatNumber(amount, 1)} bits`;
}

function marks(surprise: Surprise, index: number): Marks {
  const step = surprise.scoreOf(index);
  if (!step) return { kind: "idle", note: "", meaning: "no score" };
  const amount = bits(step);
  return {
    // Ordinary prose costs several bits a token, and should stay pale.
    shade: Math.min(1, amount / MOST_BITS) ** 1.5,
    note: formatNumber(amount, 0),
    meaning: Number.isFinite(amount) ? `${formatBits(amount)} of surprise` : "no chance",
  };
}

function summary({ scores, done, read, fitting, tokens }: Surprise): string {
  if (!done) return `Reading: ${formatCount(read)} of ${plural(tokens.length, "token")}…`;
  if (scores.length === 0) return "No token has a score yet.";
  const mean = scores.reduce((sum, step) => sum + bits(step), 0) / scores.length;
  const average = Number.isFinite(mean) ? `This text averages ${formatBits(mean)} a token.` : "";
  const cut =
    fitting < tokens.length ? `Only its first ${plural(fitting, "token")} fit the model’s context.` : "";
  return `The numbers are bits of surprise: each bit halves the chance. ${average} ${cut}`;
}

function verdict(surprise: Surprise, index: number): string {
  const name = quoteIn(surprise.tokens, index);
  const step = surprise.scoreOf(index);
  if (index === 0) return `${name} comes first. The model has nothing to go on, so it gets no score.`;
  if (index >= surprise.read) return `The model has not read as far as ${name}.`;
  if (!step) return `The table has no row for the text before ${name}, so it gets no score.`;
  if (step.logprob === -Infinity) return `${name} is not listed here, so it has no chance at all.`;
  const facts = `${name} had a chance of ${formatOdds(step.logprob)}: ${formatBits(bits(step))} of surprise.`;
  if (step.entropy < WIDE_OPEN_BITS) return facts;
  return `${facts} But much could have come here, and the model’s own pick would average ${formatBits(step.entropy)}.`;
}

function row(token: Token & { logprob: number }, rank: number, step: Step): TemplateResult {
  const chance = Math.exp(token.logprob);
  const isWritten = token.id === step.id;
  return html`<tr class=${isWritten ? "yours" : ""}>
    <td class="hint">${chance > 0 ? formatCount(rank + 1) : "–"}</td>
    <th scope="row">${label(token)}${isWritten ? html`<span class="unseen">, in your text</span>` : nothing}</th>
    <td><span class="share-bar" .style=${`--share: ${chance}`}></span></td>
    <td>${formatChance(chance)}</td>
  </tr>`;
}

function expectations(surprise: Surprise, index: number): View {
  const step = surprise.scoreOf(index);
  if (!step) return nothing;
  const listed = step.topLogprobs
    .filter(({ logprob }) => logprob > -Infinity)
    .map((token) => described(surprise.context, token));
  const before = ending(textOf(surprise.tokens.slice(0, index)).trim(), 28);
  return html`<table class="expected">
    <caption class="hint">What the model expected after ${quote(before)}</caption>
    ${listed.map((token, rank) => row(token, rank, step))}
    ${listed.some(({ id }) => id === step.id) ? nothing : row(step, step.rank, step)}
  </table>`;
}

function results(surprise: Surprise): View {
  const { tokens, selected, done, context, error } = surprise;
  if (context.models.current.isRecording) {
    return needsModel(context, "A recording holds the chances of a few texts, and cannot score yours.");
  }
  if (tokens.length === 0 || error) return nothing;
  const select = (index: number): void => surprise.select(index);
  return html`<div class="surprise">
      <div class="sheet" aria-busy=${!done}>
        ${strip({ name: "Your tokens", tokens, selected, select, marks: (index) => marks(surprise, index) })}
        <p class="hint said">${summary(surprise)}</p>
      </div>
      <div class="judgement">
        <p class="said" aria-live=${done ? "polite" : "off"}>${capitalise(verdict(surprise, selected))}</p>
        ${expectations(surprise, selected)}
      </div>
    </div>
    <p class="hint small-print">${
      context.models.current.isTable
        ? "A table gives a chance only to the words that it lists. A real model gives some to every token."
        : "Surprise is not error: a name or a true but rare fact surprises a model too, and so do the first words of any text."
    }</p>`;
}

export function surpriseFigure(surprise: Surprise): TemplateResult {
  return html`${textField(surprise)} ${results(surprise)}`;
}

export const surpriseStyles = css`
  .surprise {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-items: start;
    gap: 0.8em 2em;
  }
  @container (width >= 50em) {
    .surprise {
      grid-template-columns: minmax(0, 1fr) 22em;
    }
  }
  .surprise .sheet .strip {
    --ink: var(--highlight);
  }
  @container (width < 36em) {
    .surprise .sheet .strip {
      max-height: 8.2em;
    }
  }
  .judgement {
    display: grid;
    align-content: start;
    gap: 0.5em;
    min-height: 15em;
  }
  .expected {
    width: 100%;
    max-width: 32em;
    border-collapse: collapse;
    font-variant-numeric: tabular-nums;
  }
  .expected caption {
    padding-bottom: 0.3em;
    text-align: left;
    overflow-wrap: anywhere;
  }
  .expected :is(td, th) {
    padding: 0.1em 0.3em;
  }
  .expected td:is(:first-child, :last-child) {
    width: 1%;
    text-align: right;
    white-space: nowrap;
  }
  .expected th {
    position: relative;
    width: 42%;
    max-width: 0;
    overflow: hidden;
    font: 1.1em var(--text-font);
    text-align: left;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .expected .yours {
    --bar: var(--highlight-bar);
    background: color-mix(in srgb, var(--highlight) 12%, transparent);
  }
`;
