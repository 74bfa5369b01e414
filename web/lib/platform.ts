import { NextwordError } from "./errors.ts";

/** Node's `process`, or undefined in a browser. Built-in modules come from here, so that bundlers never see them. */
export const node: NodeJS.Process | undefined =
  typeof globalThis.process?.getBuiltinModule === "function" ? globalThis.process : undefined;

/** An older Node would be taken for a browser, and fail with advice about URLs and security policies. */
export function checkPlatform(): void {
  if (node || typeof Worker !== "undefined") return;
  const message =
    "ServiceWorkerGlobalScope" in globalThis
      ? "A service worker cannot start Nextword's worker. Load the model in a page or, in an extension, in an offscreen document."
      : "Nextword needs Web Workers, or Node 20.16, 22.3 or later.";
  throw new NextwordError("environment", message);
}

export function canShareMemory(): boolean {
  return typeof SharedArrayBuffer !== "undefined" && globalThis.crossOriginIsolated !== false;
}

/** Lets waiting messages in. A promise would deliver none, and timers are clamped. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = (): void => {
      port1.close();
      resolve();
    };
    port2.postMessage(undefined);
  });
}

/** Waits, and rejects with the signal's reason as soon as it aborts. */
export function sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal.reason);
    };
    const timer = setTimeout(() => {
      signal.removeEventListener("abort", abort);
      resolve();
    }, milliseconds);
    signal.addEventListener("abort", abort, { once: true });
  });
}
