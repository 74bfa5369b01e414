import type { Builds } from "./protocol.ts";

// Bundlers copy a file when they see this exact form, so each URL is spelled out.

export function workerUrl(): string {
  return new URL("./worker.js", import.meta.url).href;
}

export function converterUrl(): string {
  return new URL("./converter.js", import.meta.url).href;
}

export function builds(): Builds {
  return {
    "single-plain": {
      script: new URL("./core-single-plain.js", import.meta.url).href,
      wasm: new URL("./core-single-plain.wasm", import.meta.url).href,
    },
    "single-relaxed": {
      script: new URL("./core-single-relaxed.js", import.meta.url).href,
      wasm: new URL("./core-single-relaxed.wasm", import.meta.url).href,
    },
    "threaded-plain": {
      script: new URL("./core-threaded-plain.js", import.meta.url).href,
      wasm: new URL("./core-threaded-plain.wasm", import.meta.url).href,
    },
    "threaded-relaxed": {
      script: new URL("./core-threaded-relaxed.js", import.meta.url).href,
      wasm: new URL("./core-threaded-relaxed.wasm", import.meta.url).href,
    },
  };
}
