// A study's figures as rows of text, for the terminal, the report and the page. The first row is the header.
import type { Calibration, Coverage, Estimate, Metrics, Study } from "./types.ts";

export interface Column {
  metric: keyof Metrics;
  title: string;
  digits: number;
  meaning: string;
}

export const COLUMNS: readonly Column[] = [
  {
    metric: "perplexity",
    title: "Perplexity",
    digits: 2,
    meaning:
      "How surprising the model finds the texts. Far below the human figure is dull; far above, incoherent.",
  },
  { metric: "repetition", title: "Repetition %", digits: 0, meaning: "Texts that end in a loop." },
  { metric: "diversity", title: "Diversity", digits: 1, meaning: "100 if no text repeats a pair of words." },
  { metric: "selfBleu", title: "Self-BLEU", digits: 2, meaning: "How alike the texts are to one another." },
  { metric: "zipf", title: "Zipf", digits: 2, meaning: "Higher when a few common tokens take over." },
  {
    metric: "tokensPerSecond",
    title: "Tokens/s",
    digits: 0,
    meaning: "Tokens of finished text, made in batches.",
  },
];

function formatEstimate(estimate: Estimate | undefined, digits: number, scale = 1): string {
  if (!estimate) return "-";
  const format = (value: number): string => (value * scale).toFixed(digits);
  const { value, interval } = estimate;
  return interval ? `${format(value)} (${interval.map(format).join("–")})` : format(value);
}

/**
 * Rows of strings, the header first, with each metric of each setting and its 95% interval. A dash stands for
 * a figure that does not exist.
 */
export function metricsTable({ rows }: Study): string[][] {
  return [
    ["Setting", ...COLUMNS.map(({ title }) => title)],
    ...rows.map(({ name, metrics }) => [
      name,
      ...COLUMNS.map(({ metric, digits }) => formatEstimate(metrics?.[metric], digits)),
    ]),
  ];
}

/** Coverage on held-out text, for each bin and over all. */
export function coverageTable({ coverage, conformal, heldOut, heldOutByBin }: Calibration): string[][] {
  const figures = (held: Coverage): string[] => [
    String(held.positions),
    formatEstimate(held.conformal, 1, 100),
    formatEstimate(held.topP, 1, 100),
  ];
  const edge = (bin: number): string => (conformal[bin]?.maxEntropy ?? 0).toFixed(2);
  return [
    ["Entropy, bits", "Calibrated p", "Positions", "Conformal holds %", `Top-p ${coverage} holds %`],
    ...heldOutByBin.map((held, bin) => [
      bin === conformal.length - 1 ? `${edge(bin - 1)} up` : `${edge(bin - 1)}–${edge(bin)}`,
      conformal[bin]?.topP.toFixed(4) ?? "-",
      ...figures(held),
    ]),
    ["all", "-", ...figures(heldOut)],
  ];
}
