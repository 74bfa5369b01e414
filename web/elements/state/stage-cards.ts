import type { Stage, Token, Trace } from "nextword";
import { CUTS, DRY_SHAPE, type NumberKey, PENALTIES, type Settings } from "./settings.ts";

type Result = Stage<Token>;
export type Candidate = Result["top"][number];
export type CardKind = Settings["stage"];

/** One table of the stages view: a few of the sampler's stages, told as one. */
export interface Card {
  kind: CardKind;
  rows: Candidate[];
  /** The last row, where that is the chosen token brought up from the tail. */
  lifted?: Candidate;
  /** The tokens below the rows: how many there are, how many stay, and the total chance of each. */
  tail: { count: number; kept: number; probability: number; keptProbability: number };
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

function keptShare(stages: readonly Result[]): number {
  return stages.reduce((share, stage) => share * stage.keptMass, 1);
}

function countKept(rows: readonly Candidate[]): number {
  return rows.filter((row) => row.kept).length;
}

/** Lists `tokens` with the figures of `shown`, struck out where `result`, which keeps `share` of it, lacks them. */
function tabulate(
  tokens: Candidate[],
  shown: Result,
  result: Result,
  share = 1,
): Pick<Card, "rows" | "tail"> {
  const figures = tokens.map((token) => find(shown, token) ?? asCut(token));
  const rows = figures.map((row) => ({ ...row, kept: find(result, row)?.kept ?? false }));
  const count = shown.kept - countKept(figures);
  const rest = (whole: number, listed: Candidate[]): number =>
    count > 0 ? Math.max(0, whole - listed.reduce((sum, row) => sum + row.probability, 0)) : 0;
  const keptProbability = rest(
    share,
    rows.filter((row) => row.kept),
  );
  return {
    rows,
    tail: { count, kept: result.kept - countKept(rows), probability: rest(1, rows), keptProbability },
  };
}

/** The stages that each card tells of, and the settings that shape them. */
const STAGES: Record<CardKind, readonly string[]> = {
  scores: ["model"],
  constraint: ["constraint"],
  penalties: [...PENALTIES, ...DRY_SHAPE],
  temperature: ["temperature"],
  trim: CUTS,
  choose: [],
};

export function cardOrder({ order }: Settings): CardKind[] {
  const reshaping: CardKind[] =
    order === "temperature-first" ? ["temperature", "trim"] : ["trim", "temperature"];
  return ["scores", "constraint", "penalties", ...reshaping, "choose"];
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

/** The tokens that a constraint allows may lie far down, so they get most rows, beside the leaders that it cut. */
function constrain(trace: Trace, result: Result, rowCount: number): Card {
  const allowed = result.top.filter(({ kept }) => kept).slice(0, Math.ceil(0.6 * rowCount));
  const others = result.top.filter((token) => !allowed.includes(token)).slice(0, rowCount - allowed.length);
  const tokens = result.top.filter((token) => allowed.includes(token) || others.includes(token));
  const incoming = tokens.map((token) => {
    const probability = ownChance(trace, token) ?? 0;
    return { ...token, probability, kept: probability > 0 };
  });
  const table = tabulate(tokens, { ...trace.stages[0], top: incoming }, result, result.keptMass);
  return { kind: "constraint", stages: [result], result, ...table };
}

/** Groups a trace into cards of `rowCount` rows, which list the same tokens side by side. */
export function stageCards(trace: Trace, settings: Settings, rowCount: number): Card[] {
  let [result] = trace.stages;
  let tokens = result.top.slice(0, rowCount);
  return cardOrder(settings).flatMap((kind): Card[] => {
    if (kind === "choose") return [choose(trace, tokens, result)];
    const stages = trace.stages.filter(({ name }) => STAGES[kind].includes(name));
    if ((kind === "constraint" || kind === "penalties") && stages.length === 0) return [];
    const incoming = result;
    result = stages.at(-1) ?? incoming;
    if (kind === "constraint") {
      tokens = result.top.filter(({ kept }) => kept).slice(0, rowCount);
      return [constrain(trace, result, rowCount)];
    }
    // Only penalties change the ranking.
    if (kind === "penalties") tokens = result.top.slice(0, rowCount);
    // A cut is explained by the list that reached it, and top-p by that list's running total.
    const beforeTopP = stages[stages.findIndex((stage) => stage.name === "topP") - 1];
    const shown = kind === "trim" ? (beforeTopP ?? incoming) : result;
    const later = stages.slice(stages.indexOf(shown) + 1);
    return [{ kind, stages, result, ...tabulate(tokens, shown, result, keptShare(later)) }];
  });
}

/** The chance that the model gave a token before any stage, if the trace tells. */
export function ownChance(trace: Trace, token: Token): number | undefined {
  const constraint = constraintStage(trace);
  const allowed = constraint && find(constraint, token);
  const listed = find(trace.stages[0], token)?.probability;
  return listed ?? (allowed?.kept ? allowed.probability * (constraint?.keptMass ?? 1) : undefined);
}

function constraintStage(trace: Trace): Result | undefined {
  return trace.stages.find(({ name }) => name === "constraint");
}

/** A reader may pick a token that the sampler has cut, but none that the constraint has. */
export function isForbidden(trace: Trace, token: Token): boolean {
  const constraint = constraintStage(trace);
  return constraint !== undefined && find(constraint, token)?.kept === false;
}

/** Whether there is more than one token for a reader to pick. */
export function canBranch(trace: Trace): boolean {
  return (constraintStage(trace) ?? trace.stages[0]).kept > 1;
}

/** The share of the incoming chance that these stages removed. */
export function massCut(stages: readonly Result[]): number {
  const kept = keptShare(stages);
  if (kept > 1 - 1e-7) return 0;
  // A sliver that is left must not read as "100% cut".
  return kept > 0 ? Math.min(1 - kept, 0.9999) : 1;
}
