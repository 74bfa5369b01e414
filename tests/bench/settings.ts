import type { Typing } from "./typing.ts";

export interface Settings {
  /** GGUF files by their labels. Suites that need only one take the first. */
  files: Map<string, string>;
  threads: number[];
  peers: string[];
  /** The dist/ of a build to compare with, or "". */
  otherBuild: string;
  rounds: number;
  prefill: number;
  decode: number;
  keystrokes: number;
  typing: Typing;
}
