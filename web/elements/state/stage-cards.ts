import type { Stage, Token, Trace } from "nextword";
import { CUTS, PENALTIES, type Settings } from "./settings.ts";

type Result = Stage<Token>;
export type Candidate = Result["top"][number];
export type CardKind = "scores" | "penalties" | "temperature" | "trim" | "choose";

/** One column of the stages view: a few of the sampler's stages, told as one. */
export interface Card {
  kind: CardKind;
  rows: Candidate[];
  /** The tokens below the rows: how many there are, how many stay, and their total chance. */
  tail: { count: number; kept: number; probability: number };
  /** The stages that ran. With none, the card passes on what it got. */
  stages: Result[];
  result: Result;
}

function find(stage: Result, { id }: Token): Candidate | undefined {
  return stage.top.find((candidate) => candidate.id === id);
}

function asCut(candidate: Candidate): Candidate {
  return { ...candidate, probability: 0, kept: false };
}

function countKept(rows: readonly Candidate[]): number {
  return rows.filter((row) => row.kept).length;
}

/** Lists `tokens` with the figures of `shown`, struck out where `result` lacks them. */
function tabulate(tokens: Candidate[], shown: Result, result: Result): Pick<Card, "rows" | "tail"> {
  const figures = tokens.map((token) => find(shown, token) ?? asCut(token));
  const rows = figures.map((row) => ({ ...row, kept: find(result, row)?.kept ?? false }));
  const count = shown.kept - countKept(figures);
  const listed = rows.reduce((sum, row) => sum + row.probability, 0);
  const probability = count > 0 ? Math.max(0, 1 - listed) : 0;
  return { rows, tail: { count, kept: result.kept - countKept(rows), probability } };
}

function stagesNamed(trace: Trace, names: readonly string[]): Result[] {
  return trace.stages.filter((stage) => names.includes(stage.name));
}

/** Groups a trace into cards of `rowCount` rows, which list the same tokens side by side. */
export function stageCards(trace: Trace, order: Settings["order"], rowCount: number): Card[] {
  const [model] = trace.stages;
  if (!model) return [];
  const cards: Card[] = [];
  let result = model;
  let tokens = model.top.slice(0, rowCount);

  const add = (kind: CardKind, stages: Result[]): void => {
    const incoming = result;
    result = stages.at(-1) ?? incoming;
    // Only penalties change the ranking.
    if (kind === "penalties") tokens = result.top.slice(0, rowCount);
    // A cut is explained by the list that reached it, and top-p by that list's running total.
    const beforeTopP = stages[stages.findIndex((stage) => stage.name === "topP") - 1];
    const shown = kind === "trim" ? (beforeTopP ?? incoming) : result;
    cards.push({ kind, stages, result, ...tabulate(tokens, shown, result) });
  };

  add("scores", [model]);
  const penalties = stagesNamed(trace, PENALTIES);
  if (penalties.length > 0) add("penalties", penalties);
  if (order === "temperature-first") add("temperature", stagesNamed(trace, ["temperature"]));
  add("trim", stagesNamed(trace, CUTS));
  if (order === "temperature-last") add("temperature", stagesNamed(trace, ["temperature"]));
  add("choose", []);
  return cards;
}
