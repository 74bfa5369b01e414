export type Signals = readonly (AbortSignal | undefined)[];

/** All calls on a signal share one listener, since Node warns of a leak at the eleventh. */
const waiting = /* @__PURE__ */ new WeakMap<AbortSignal, Set<() => void>>();

function abortAll(this: AbortSignal): void {
  for (const abort of waiting.get(this) ?? []) abort();
}

function listen(signal: AbortSignal, abort: () => void): void {
  waiting.set(signal, (waiting.get(signal) ?? new Set<() => void>()).add(abort));
  signal.addEventListener("abort", abortAll); // Adding it again does nothing.
}

function stopListening(signal: AbortSignal, abort: () => void): void {
  const aborts = waiting.get(signal);
  aborts?.delete(abort);
  if (!aborts?.size) signal.removeEventListener("abort", abortAll);
}

/** Rejects as soon as any of the signals aborts. */
export function abortable<T>(promise: Promise<T>, signals: Signals, onAbort?: () => void): Promise<T> {
  const given = signals.filter((signal) => signal !== undefined);
  return new Promise((resolve, reject) => {
    const leave = (): void => {
      for (const signal of given) stopListening(signal, abort);
    };
    const abort = (): void => {
      leave();
      onAbort?.();
      reject(given.find((signal) => signal.aborted)?.reason);
    };
    promise.then(resolve, reject).finally(leave);
    for (const signal of given) listen(signal, abort);
    if (given.some((signal) => signal.aborted)) abort();
  });
}
