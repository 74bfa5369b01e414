import { on } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { NextwordError } from "../../lib/errors.ts";
import type { Arguments } from "../command.ts";
import type { Job, Report } from "./protocol.ts";

const MAX_DEFAULT_THREADS = 8;
const MAX_THREADS = 64;

export function threadsOf(args: Arguments): number {
  return args.count("threads", Math.min(availableParallelism(), MAX_DEFAULT_THREADS), MAX_THREADS);
}

/** Yields what the calibrator reports until it is done. An abort ends it at once. */
export async function* runJob(job: Job, signal: AbortSignal): AsyncGenerator<Report> {
  const worker = new Worker(new URL("calibration/worker.js", import.meta.url), { workerData: job });
  try {
    for await (const [report] of on(worker, "message", { signal }) as AsyncIterable<[Report]>) {
      if (report.kind === "done") return;
      if (report.kind === "failed") throw new NextwordError(report.code, report.message);
      yield report;
    }
  } finally {
    await worker.terminate();
  }
}
