/**
 * Leaves out early turns until a chat fits.
 *
 * Dropping just enough would change the prompt's start on every turn, and the model would read it all
 * again each time. So cuts are made only at marks that earlier turns have fixed, a stride of tokens apart:
 * the same cut then serves several turns, with no state kept between calls.
 */
import type { ChatMessage } from "./messages.ts";

export interface Fitting {
  /** The most tokens that the prompt may have. */
  limit: number;
  /** How many of them go to what is not a message. */
  reserved: number;
  /** Roughly a message's tokens. */
  estimate(message: ChatMessage): number;
  encode(messages: readonly ChatMessage[]): ArrayLike<number>;
}

interface Turn {
  /** The index of its first message. */
  start: number;
  /** The estimated tokens of the turns before it. */
  offset: number;
}

/** The last turn stays even if it does not fit. */
export function dropOldest(messages: readonly ChatMessage[], fitting: Fitting): ArrayLike<number> {
  const { turns, systemTokens, turnTokens } = splitIntoTurns(messages, fitting);
  const prompts = new Map<Turn, ArrayLike<number>>();
  const from = (turn: Turn): ArrayLike<number> => {
    const kept = (message: ChatMessage, index: number): boolean =>
      index >= turn.start || message.role === "system";
    if (!prompts.has(turn)) prompts.set(turn, fitting.encode(messages.filter(kept)));
    return prompts.get(turn) as ArrayLike<number>;
  };
  const fits = (turn: Turn): boolean => from(turn).length <= fitting.limit;

  const first = turns[0] as Turn;
  if (turnTokens <= 2 * fitting.limit && fits(first)) return from(first);
  const room = fitting.limit - fitting.reserved - systemTokens;
  for (let stride = roundedDown(Math.max(room / 2, 1)); stride >= 1; stride /= 2) {
    const mark = (turn: Turn | undefined): number => Math.floor((turn?.offset ?? -1) / stride);
    const cuts = turns.filter((turn, index) => mark(turn) > mark(turns[index - 1]));
    const earliest = cuts[cuts.findLastIndex((turn) => !fits(turn)) + 1];
    if (earliest) return from(earliest);
  }
  return from(turns.at(-1) as Turn);
}

/** Keeps three bits, so that the marks stay put when `limit` changes a little from call to call. */
function roundedDown(tokens: number): number {
  const shift = Math.max(29 - Math.clz32(tokens), 0);
  return (tokens >> shift) << shift;
}

/** A turn starts with a user's message, so a tool's result stays with its call. */
function splitIntoTurns(
  messages: readonly ChatMessage[],
  { estimate }: Fitting,
): { turns: Turn[]; systemTokens: number; turnTokens: number } {
  const turns = [{ start: 0, offset: 0 }];
  let systemTokens = 0;
  let turnTokens = 0;
  for (const [start, message] of messages.entries()) {
    if (message.role === "user" && turnTokens > 0) turns.push({ start, offset: turnTokens });
    if (message.role === "system") systemTokens += estimate(message);
    else turnTokens += estimate(message);
  }
  return { turns, systemTokens, turnTokens };
}
