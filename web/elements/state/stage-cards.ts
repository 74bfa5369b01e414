import type { Stage, Token, Trace } from "nextword";
import { CUTS, type NumberKey, PENALTIES, type Settings } from "./settings.ts";

type Result = Stage<Token>;
export type Candidate = Result["top"][number];
export type CardKind = Settings["stage"];

/** One table of the stages view: a few of the sampler's stages, told as one. */
export interface Card {
  kind: CardKind;
  rows: Candidate[];
  /** The last row, where that is the chosen token brought up from the tail. */
  lifted?: Candidate;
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

/** The sampler's stages that each card tells of. */
const STAGES: Record<CardKind, readonly string[]> = {
  scores: ["model"],
  penalties: PENALTIES,
  temperature: ["temperature"],
  trim: CUTS,
  choose: [],
};

export function cardOrder({ order }: Settings): CardKind[] {
  const reshaping: CardKind[] =
    order === "temperature-first" ? ["temperature", "trim"] : ["trim", "temperature"];
  return ["scores", "penalties", ...reshaping, "choose"];
}

/** The first card that a setting changes, if it is a stage's. */
export function cardOf(key: NumberKey): CardKind | undefined {
  return (Object.keys(STAGES) as CardKind[]).find((kind) => STAGES[kind].includes(key));
}

/** The last card lists the chosen token however far down it is, in place of its last row. */
function choose(trace: Trace, tokens: Candidate[], result: Result): Card {
  const { chosen, probabilities } = trace;
  const card = { kind: "choose" as const, stages: [], result };
  if (tokens.some(({ id }) => id === chosen.id)) return { ...card, ...tabulate(tokens, result, result) };
  const probability = probabilities[chosen.id] ?? 0;
  const lifted = find(result, chosen) ?? { ...chosen, probability, kept: true, logit: NaN, cumulative: NaN };
  const withChosen = { ...result, top: [...result.top, lifted] };
  return { ...card, lifted, ...tabulate([...tokens.slice(0, -1), lifted], withChosen, withChosen) };
}

/** Groups a trace into cards of `rowCount` rows, which list the same tokens side by side. */
export function stageCards(trace: Trace, settings: Settings, rowCount: number): Card[] {
  let [result] = trace.stages;
  let tokens = result.top.slice(0, rowCount);
  return cardOrder(settings).flatMap((kind): Card[] => {
    if (kind === "choose") return [choose(trace, tokens, result)];
    const stages = trace.stages.filter(({ name }) => STAGES[kind].includes(name));
    if (kind === "penalties" && stages.length === 0) return [];
    const incoming = result;
    result = stages.at(-1) ?? incoming;
    // Only penalties change the ranking.
    if (kind === "penalties") tokens = result.top.slice(0, rowCount);
    // A cut is explained by the list that reached it, and top-p by that list's running total.
    const beforeTopP = stages[stages.findIndex((stage) => stage.name === "topP") - 1];
    const shown = kind === "trim" ? (beforeTopP ?? incoming) : result;
    return [{ kind, stages, result, ...tabulate(tokens, shown, result) }];
  });
}

/** The card of this kind, or the next one if that stage is off. */
export function cardFor(cards: Card[], settings: Settings): Card {
  const order = cardOrder(settings);
  return cards.find(({ kind }) => order.indexOf(kind) >= order.indexOf(settings.stage)) ?? cards[0];
}

/** The chance that the model gave a token before any stage, if the trace tells. */
export function ownChance(trace: Trace, token: Token): number | undefined {
  return find(trace.stages[0], token)?.probability;
}

/** The share of the incoming chance that these stages removed. */
export function massCut(stages: readonly Result[]): number {
  const cut = 1 - stages.reduce((kept, stage) => kept * stage.keptMass, 1);
  return cut > 1e-7 ? cut : 0;
}
