// The page's side of the benchmark: the functions that Node calls.
import { milliseconds } from "../measure.ts";
import type { Runtime } from "../runtime.ts";
import { adapters } from "./adapters.ts";
import * as completion from "./completion.ts";
import * as features from "./features.ts";
import * as reuse from "./reuse.ts";
import { openRuntime } from "./runtimes.ts";
import * as tasks from "./tasks.ts";

let runtime: Runtime;

const calls = {
  adapters,
  ...features,
  ...reuse,
  ...completion,
  ...tasks,
  async open(name: string, url: string, threads: number): Promise<void> {
    runtime = await openRuntime(name, url, threads);
  },
  generate: (prompt: string, count: number): Promise<number> => runtime.generate(prompt, count),
  dispose: (): Promise<void> => runtime.dispose(),
  timeFirstToken: (name: string, url: string, threads: number): Promise<number> =>
    milliseconds(() => calls.open(name, url, threads).then(() => runtime.generate("Once upon a time", 1))),
};

export type PageCalls = typeof calls;

Object.assign(globalThis, { calls });
