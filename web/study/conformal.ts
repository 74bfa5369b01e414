// Ravfogel, Goldberg and Goldberger, "Conformal Nucleus Sampling", 2023.
import type { Model, Step } from "nextword";
import { checkNames, checkWhole, invalid } from "./checks.ts";
import { PASSAGE_OPTIONS, takePassages } from "./passages.ts";
import { jackknife, sum } from "./statistics.ts";
import type { Calibration, CalibrationOptions, Coverage, Estimate } from "./types.ts";

/** What the model made of one token of the text. */
export type Position = Pick<Step, "entropy" | "cumulative" | "logprob" | "rank">;
type Bins = Calibration["conformal"];

const DEFAULT_SAMPLES = 100;
const MAX_BINS = 1000;
/** The sampler counts a total this near to p as having reached it. */
const TOP_P_TOLERANCE = 1e-6;

/**
 * Finds, for each band of entropy, the top-p whose nucleus holds the text's own next token as often as wanted
 * (Ravfogel et al., "Conformal Nucleus Sampling", 2023).
 *
 * Each position of the text gets a score, which is the total probability of its true token and all likelier
 * ones. The positions are sorted by entropy into bins of equal count. Of a bin's n scores, number ⌈(n + 1) ×
 * coverage⌉ from the lowest is its p. Every second passage is held out, to measure the coverage beside that
 * of plain top-p.
 *
 * The promise is a lower bound. Top-p also keeps the token that crosses p, so where one token holds most of
 * the probability, coverage is well above it.
 */
export async function calibrate(
  model: Model,
  text: string,
  options: CalibrationOptions,
): Promise<Calibration> {
  checkNames(options, [...PASSAGE_OPTIONS, "coverage", "bins"]);
  const { coverage, bins = 10, signal } = options;
  if (typeof coverage !== "number" || !(coverage > 0 && coverage < 1)) {
    throw invalid(`coverage must be above 0 and below 1, not ${coverage}.`);
  }
  checkWhole("bins", bins, 1, MAX_BINS);

  const { passages } = await takePassages(model, text, options, DEFAULT_SAMPLES);
  const scored: Position[][] = [];
  for (const { prompt, continuation } of passages) {
    const { steps } = await model.score(prompt, continuation, { signal });
    scored.push(
      steps.map(({ entropy, cumulative, logprob, rank }) => ({ entropy, cumulative, logprob, rank })),
    );
  }
  const positions = scored.filter((_, i) => i % 2 === 0).flat();
  const heldOut = scored.filter((_, i) => i % 2 === 1);
  const conformal = fitBins(positions, coverage, bins);
  const binByPosition = new Map(heldOut.flat().map((position) => [position, binOf(conformal, position)]));
  const coverageOf = (texts: Position[][]): Coverage => ({
    positions: texts.flat().length,
    conformal: shareHeld(texts, (position) => conformal[binOf(conformal, position)]?.topP ?? 1),
    topP: shareHeld(texts, () => coverage),
  });
  return {
    coverage,
    conformal,
    positions: positions.length,
    heldOut: coverageOf(heldOut),
    heldOutByBin: conformal.map((_, bin) =>
      coverageOf(heldOut.map((steps) => steps.filter((position) => binByPosition.get(position) === bin))),
    ),
  };
}

/** Bins of equal count, except that positions of equal entropy stay together. */
export function fitBins(positions: readonly Position[], coverage: number, count: number): Bins {
  const entropies = positions.map(({ entropy }) => entropy).sort((a, b) => a - b);
  const share = (index: number): number => Math.floor((index * count) / entropies.length);
  const edges = [...new Set(entropies.filter((_, i) => share(i + 1) > share(i)))];
  return edges.map((maxEntropy, bin) => {
    const scores = positions
      .filter(({ entropy }) => entropy > (edges[bin - 1] ?? -1) && entropy <= maxEntropy)
      .map(({ cumulative }) => cumulative)
      .sort((a, b) => a - b);
    // The small step back keeps 100 * 0.55, which comes out a shade over 55, from rounding up to 56.
    const rank = Math.max(1, Math.ceil((scores.length + 1) * coverage - 1e-9));
    return { maxEntropy, topP: scores[rank - 1] ?? 1 };
  });
}

function binOf(bins: Bins, { entropy }: Position): number {
  return bins.findIndex(({ maxEntropy }, bin) => entropy <= maxEntropy || bin === bins.length - 1);
}

/** Top-p keeps a token when the likelier ones fall short of p. */
export function inNucleus({ rank, cumulative, logprob }: Position, p: number): boolean {
  if (logprob === Number.NEGATIVE_INFINITY) return false;
  return rank === 0 || p === 1 || cumulative - Math.exp(logprob) <= p - TOP_P_TOLERANCE;
}

/** The interval goes by passages, since neighbouring tokens are not independent. */
function shareHeld(texts: readonly Position[][], p: (position: Position) => number): Estimate | undefined {
  const tallies = texts.map((steps) => ({
    held: steps.filter((position) => inNucleus(position, p(position))).length,
    all: steps.length,
  }));
  return jackknife(tallies, (some) => sum(some, ({ held }) => held) / sum(some, ({ all }) => all), 1);
}
