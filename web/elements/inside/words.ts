/** What the figures show, in sentences. They go by the numbers, so they hold for any model and text. */
import type { Token } from "nextword";
import { formatChance, formatCount, formatNumber, plural, textOf } from "../format.ts";
import { clusters } from "../state/characters.ts";
import { attentionOf, type Look, type Spot } from "./state/heads.ts";
import type { Layers } from "./state/layers.ts";
import { LISTED, leadsFrom, type Standing, standings, steepestRise } from "./state/lens.ts";
import type { Split } from "./state/splitting.ts";

/** A token's neighbours that can share a character with it. */
const NEARBY = 3;
const UNSEEN = /[\p{C}\p{Default_Ignorable_Code_Point}]/gu;

export function hexBytes({ bytes }: Token): string {
  return Array.from(bytes, (byte) => byte.toString(16).toUpperCase().padStart(2, "0")).join(" ");
}

export function isFragment({ text }: Token): boolean {
  return text.includes("\ufffd");
}

/** A token by itself, as a screen reader or a sentence should give it. */
export function nameOf(token: Token): string {
  if (isFragment(token)) return `bytes ${hexBytes(token)}`;
  if (!token.text) return `token ${token.id}`;
  const spelt = token.text
    .trim()
    .replace(
      UNSEEN,
      (character) => ` ${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")} `,
    );
  return spelt.trim() || (token.text.includes("\n") ? "line break" : "space");
}

/** A token of a text. One that holds a part of a character is named after the character. */
export function nameIn(tokens: readonly Token[], index: number, wrap = (name: string) => name): string {
  const token = tokens[index];
  if (!isFragment(token)) return wrap(nameOf(token));
  const nearby = tokens.slice(Math.max(0, index - NEARBY), index + NEARBY + 1);
  const whole = textOf(clusters(nearby).find((group) => group.includes(token)) ?? []);
  const legible = whole.replaceAll("\ufffd", "").trim();
  return legible ? `part of ${wrap(legible)}` : wrap(nameOf(token));
}

/** The marks keep a right-to-left word from reordering the sentence around it. */
export function quote(name: string): string {
  return /^[\p{Script=Latin}\p{ASCII}]*$/u.test(name) ? `“${name}”` : `“\u2068${name}\u2069”`;
}

export function quoteIn(tokens: readonly Token[], index: number): string {
  return nameIn(tokens, index, quote);
}

export function capitalise(sentence: string): string {
  return sentence.replace(/^[a-z]/, (letter) => letter.toUpperCase());
}

/** In whole percents. It never rounds a small share to nothing, or a large one to all. */
export function percent(share: number): string {
  const rounded = Math.round(share * 100);
  if (rounded === 0 && share > 0) return "<1%";
  return rounded === 100 && share < 1 ? ">99%" : `${rounded}%`;
}

export function describeSplit({ tokens, characters }: Split): string {
  if (tokens.length === 0) return "There is no text to split.";
  const fragments = tokens.filter(isFragment).length;
  const count = `${plural(tokens.length, "token")} for ${plural(characters, "character")}`;
  return fragments > 0
    ? `${count}. ${formatCount(fragments)} of the tokens hold only part of a character.`
    : `${count}, or ${formatNumber(characters / tokens.length, 1)} characters a token.`;
}

export function spotName({ layer, head }: Spot): string {
  return `Layer ${layer + 1}, ${head === undefined ? "mean of its heads" : `head ${head + 1}`}`;
}

export function describeHead(layers: Layers, look: Look): string {
  const { tokens, position } = look;
  if (position === 0)
    return "The first token has nothing before it, so every head can look only at that token.";
  const spot = layers.spotIn(look);
  const weights = attentionOf(look, spot);
  const target = (index: number): string => (index === position ? "itself" : quoteIn(tokens, index));
  const shares = [...weights.keys()]
    .filter((index) => index > 0 && weights[index] >= 0.005)
    .sort((a, b) => weights[b] - weights[a])
    .slice(0, 2)
    .map((index) => `${percent(weights[index])} to ${target(index)}`);
  const all = [...shares, `${percent(weights[0])} to the first token`];
  return `${spotName(spot)}: ${quoteIn(tokens, position)} gives ${new Intl.ListFormat("en-GB").format(all)}.`;
}

export function chanceOf(standing: Standing): string {
  return standing ? formatChance(standing.chance) : `<${formatChance(1 / LISTED)}`;
}

function describeEnd(way: Standing[]): string {
  const [leads, last] = [leadsFrom(way), way.at(-1)];
  if (leads === way.length - 1) return "takes the lead only in the last layer";
  if (leads !== undefined) return `leads from layer ${leads + 1} on`;
  return last ? `ends at rank ${formatCount(last.rank)}` : `ends below rank ${formatCount(LISTED)}`;
}

export function describeGuesses(layers: Layers, look: Look): string {
  const token = layers.followedIn(look);
  const way = standings(look.layers, token);
  const rise = steepestRise(way);
  const end = `${quote(nameOf(token))} ${describeEnd(way)}.`;
  if (rise === undefined) return `${end} No later layer adds much to its chance.`;
  return `${end} Its chance rises most in layer ${rise + 1}, from ${chanceOf(way[rise - 1])} to ${chanceOf(way[rise])}.`;
}
