/** The ways of decoding that a recording must be able to replay, and the texts that they pass through. */
import { type Beam, type Model, NextwordError, type Sampling } from "../lib/index.ts";

/** A token that a search took or showed, after `text`. */
export interface Visit {
  text: readonly number[];
  token: number;
  /** Whether the search went on to ask what follows the token. */
  goesOn: boolean;
}

/** Each visit comes after the one that led to its text. On a recording, they end where it does. */
export type Search = (model: Model, prompt: readonly number[], signal: AbortSignal) => Promise<Visit[]>;

export function sampling(options: Sampling, depth: number): Search {
  return async (model, prompt, signal) => {
    const { steps } = await model.generate(prompt, { ...options, maxTokens: depth, signal });
    const ids = steps.map(({ id }) => id);
    return steps.map(({ id, finishReason }, index) => ({
      text: [...prompt, ...ids.slice(0, index)],
      token: id,
      goesOn: finishReason === undefined || finishReason === "unrecorded",
    }));
  };
}

export function beamSearch(numBeams: number, depth: number): Search {
  return async (model, prompt, signal) => {
    const texts = new Map<number | undefined, readonly number[]>();
    const visits: Visit[] = [];
    const onStep = (beams: Beam[]): void => {
      for (const { id, parent, token, state } of beams) {
        const text = texts.get(parent) ?? prompt;
        texts.set(id, [...text, token.id]);
        visits.push({ text, token: token.id, goesOn: state === "live" });
      }
    };
    await model.beamSearch(prompt, { numBeams, maxTokens: depth, onStep, signal }).catch((error: unknown) => {
      if (!(error instanceof NextwordError && error.code === "unrecorded")) throw error;
    });
    return visits;
  };
}
