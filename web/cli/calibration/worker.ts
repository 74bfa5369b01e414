// Runs one job in the calibrator's module. The module does not return until it is done, so it has a thread of
// its own, which the command can end at any moment.
import { fstatSync, openSync, readSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import type { NextwordError } from "../../lib/errors.ts";
import { hasRelaxedSimd } from "../../shared/simd.ts";
import type { Comparison, Job, Report } from "./protocol.ts";

type Calibrator = Record<Job["task"], (job: object) => NextwordError | undefined>;

interface OpenFile {
  size: number;
  read(offset: number, out: Uint8Array): void;
}

function report(message: Report): void {
  parentPort?.postMessage(message);
}

/** Node closes a worker's files when it ends. */
function open(path: string): OpenFile {
  const file = openSync(path, "r");
  return {
    size: fstatSync(file).size,
    read(offset, out): void {
      if (readSync(file, out, 0, out.length, offset) < out.length)
        throw new Error(`${path} has been cut short.`);
    },
  };
}

const job = workerData as Job;
const script = new URL(`calibrator-${hasRelaxedSimd() ? "relaxed" : "plain"}.js`, import.meta.url);
const { default: create } = await import(script.href);
const calibrator: Calibrator = await create({
  wasmMemory: new WebAssembly.Memory({ initial: 64, maximum: 2 ** 16, shared: true }),
  workerCount: job.threads - 1,
  onOutOfMemory: () =>
    report({ kind: "failed", code: "out-of-memory", message: "The model is too large for 4 GiB of memory." }),
});
const files =
  job.task === "calibrate"
    ? { source: open(job.source) }
    : {
        models: job.models.map(({ name, paths }) => ({ name, parts: paths.map(open) })),
        reference: job.reference.map(open),
      };
const failure = calibrator[job.task]({
  ...job,
  ...files,
  onShare: (share: number) => report({ kind: "share", share }),
  onMatrix: (name: string, typeId: number, bytes: Uint8Array) =>
    report({ kind: "matrix", name, matrix: { typeId, bytes } }),
  onComparisons: (comparisons: Comparison[]) => report({ kind: "comparisons", comparisons }),
});
report(failure ? { kind: "failed", code: failure.code, message: failure.message } : { kind: "done" });
