import type { Step, Token } from "nextword";

const counts = new Intl.NumberFormat("en-US");

export function formatCount(count: number): string {
  return counts.format(count);
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Never rounds a small chance to nothing, or a large one to certainty. */
export function formatChance(chance: number): string {
  if (chance <= 0) return "0%";
  if (chance < 0.0005) return "<0.1%";
  if (chance >= 1 - 1e-6) return "100%";
  return chance >= 0.9995 ? ">99.9%" : `${(chance * 100).toFixed(1)}%`;
}

export function formatNumber(value: number, digits: number): string {
  if (!Number.isFinite(value)) return value < 0 ? "−∞" : "∞";
  return value
    .toFixed(digits)
    .replace(/^-(?=[0.]*$)/, "")
    .replace("-", "−");
}

/** The chance of a whole text, which soon becomes too small for a percentage. */
export function formatOdds(logprob: number): string {
  if (logprob === -Infinity) return "0%";
  if (logprob >= Math.log(0.1)) return formatChance(Math.exp(logprob));
  const digits = -logprob / Math.LN10;
  if (digits < 6) return `1 in ${formatCount(Math.round(Number((10 ** digits).toPrecision(3))))}`;
  const power = [...String(Math.round(digits))].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(digit)]);
  return `1 in 10${power.join("")}`;
}

/** How much a token surprised the model. */
export function bits({ logprob }: Step): number {
  return Math.max(0, -logprob / Math.LN2);
}

export function formatBytes(bytes: number): string {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes >= 1e6 ? `${Math.round(bytes / 1e6)} MB` : `${Math.ceil(bytes / 1e3)} KB`;
}

/** Each token's share of the text. A character that spans tokens goes to the one that ends it. */
export function pieces(tokens: readonly Token[]): string[] {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return tokens.map(({ bytes }) => decoder.decode(bytes, { stream: true }));
}

export function textOf(tokens: readonly Token[]): string {
  return pieces(tokens).join("");
}

const CONTROL = /^<([|｜].+[|｜]|\w+_\w+|\/?s|bos|eos|pad|unk)>$/;

/** Goes by the spelling, since a stored text is shown without its model. Tokenizers split such a text otherwise. */
export function isControl({ text }: Token): boolean {
  return CONTROL.test(text);
}

/** The text as a reader should see it, or as another model should read it: without its control tokens. */
export function wordsOf(tokens: readonly Token[]): string {
  return textOf(tokens.filter((token) => !isControl(token)));
}

/** The end of a long text, from the start of a word where there is one. */
export function ending(text: string, length: number): string {
  if (text.length <= length) return text;
  return `…${text.slice(-length).replace(/^\S*\s+(?=\S)|^\p{Surrogate}/u, "")}`;
}

/** The last part of a model's address, which serves as its name. */
export function nameOf(source: string): string {
  return (
    source
      .replace(/[?#].*/, "")
      .split("/")
      .filter(Boolean)
      .at(-1) ?? source
  );
}

/** People leave out the space between a prompt's last word and their first. */
export function joined(prompt: string, continuation: string): string {
  const needsSpace = /\S$/.test(prompt) && /^[\p{Script=Latin}\d]/u.test(continuation);
  return needsSpace ? ` ${continuation}` : continuation;
}
