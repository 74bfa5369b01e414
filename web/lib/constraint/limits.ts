// What keeps a huge or explosive constraint from holding up the worker. The type `Constraint` states each figure.
import { NextwordError } from "../errors.ts";

export const MAX_STEPS = 4_000_000;
export const MAX_NESTING = 128;
export const MAX_PATTERN_LENGTH = 50_000;
export const MAX_SOURCE_LENGTH = 100_000;
export const MAX_ALTERNATIVES = 1024;

let stepsLeft = 0;
let subject = "";

export function unsupported(message: string): NextwordError {
  return new NextwordError("unsupported", message);
}

/** Refuses whatever `about` last named. */
export function refuse(reason: string): never {
  throw unsupported(`Cannot enforce ${subject}: ${reason}.`);
}

export function tooLarge(limit: number, unit: string): never {
  return refuse(`it is over the limit of ${limit.toLocaleString("en")} ${unit}`);
}

/** Counts work in steps, not in time, so that every machine refuses the same constraints. */
export function spend(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) tooLarge(MAX_STEPS, "steps of compiling");
}

/** Runs `work` on a budget of its own. */
export function withSteps<T>(steps: number, work: () => T): T {
  const outer = stepsLeft;
  stepsLeft = steps;
  try {
    return work();
  } finally {
    stepsLeft = outer;
  }
}

/** Runs `work`, whose refusals name `what`. */
export function about<T>(what: string, work: () => T): T {
  const outer = subject;
  subject = what;
  try {
    return work();
  } finally {
    subject = outer;
  }
}
