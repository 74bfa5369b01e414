// 95% confidence intervals. Neither method draws random numbers, so a study's figures repeat exactly.
import type { Estimate } from "./types.ts";

const NORMAL_QUANTILE = 1.959964;
/** The 97.5% point of Student's t, for 1 to 19 degrees of freedom. */
const T_QUANTILES = [
  12.7062, 4.30265, 3.18245, 2.77645, 2.57058, 2.44691, 2.36462, 2.306, 2.26216, 2.22814, 2.20099, 2.17881,
  2.16037, 2.14479, 2.13145, 2.11991, 2.10982, 2.10092, 2.09302,
];

export function sum<T>(items: readonly T[], value: (item: T) => number): number {
  return items.reduce((total, item) => total + value(item), 0);
}

export function mean(values: readonly number[]): number {
  return sum(values, (value) => value) / values.length;
}

/**
 * The delete-a-group jackknife: deals the items into at most 20 groups, and sees how far the statistic moves
 * when each group is left out. Unlike the bootstrap it never repeats a text, which would inflate self-BLEU.
 * The statistic lies between 0 and `most`, and so does the interval.
 */
export function jackknife<T>(
  items: readonly T[],
  statistic: (items: readonly T[]) => number,
  most = Number.POSITIVE_INFINITY,
): Estimate | undefined {
  const value = statistic(items);
  if (!Number.isFinite(value)) return undefined;
  const groups = Math.min(items.length, T_QUANTILES.length + 1);
  const partials = Array.from({ length: groups }, (_, group) =>
    statistic(items.filter((_item, i) => i % groups !== group)),
  );
  const centre = mean(partials);
  const variance = (groups - 1) * mean(partials.map((partial) => (partial - centre) ** 2));
  const margin = (T_QUANTILES[groups - 2] ?? Number.NaN) * Math.sqrt(variance);
  if (!Number.isFinite(margin)) return { value };
  return { value, interval: [Math.max(value - margin, 0), Math.min(value + margin, most)] };
}

/** Wilson's score interval for a share, which stays sensible at 0 and at 1. */
export function wilson(hits: number, trials: number): Estimate {
  const z2 = NORMAL_QUANTILE ** 2;
  const centre = (hits + z2 / 2) / (trials + z2);
  const margin = (NORMAL_QUANTILE * Math.sqrt((hits * (trials - hits)) / trials + z2 / 4)) / (trials + z2);
  return { value: hits / trials, interval: [Math.max(centre - margin, 0), Math.min(centre + margin, 1)] };
}

/** `change` must be a rising function. */
export function rescale(
  estimate: Estimate | undefined,
  change: (value: number) => number,
): Estimate | undefined {
  if (!estimate || !Number.isFinite(change(estimate.value))) return undefined;
  const value = change(estimate.value);
  if (!estimate.interval || !Number.isFinite(change(estimate.interval[1]))) return { value };
  return { value, interval: [change(estimate.interval[0]), change(estimate.interval[1])] };
}
