import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { DIST } from "./paths.ts";

export const CLI: string = join(DIST, "cli.js");

export interface Run {
  child: ChildProcessWithoutNullStreams;
  ended: Promise<{ code: number | null; stdout: string; stderr: string }>;
}

export function start(program: string, args: string[], cwd?: string): Run {
  const child = spawn(program, args, cwd ? { cwd } : {});
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  return { child, ended: once(child, "close").then(([code]) => ({ code, ...output })) };
}

export function startCli(...args: string[]): Run {
  return start(process.execPath, [CLI, ...args]);
}

export function runCli(...args: string[]): Run["ended"] {
  return startCli(...args).ended;
}
