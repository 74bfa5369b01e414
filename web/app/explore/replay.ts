import { wordsOf } from "../../elements/format.ts";
import { idsOf, type Script, scriptOf } from "../../elements/state/script.ts";
import type { Settings } from "../../elements/state/settings.ts";
import type { ModelIdentity, Writing } from "../../elements/state/shelf.ts";
import type { Link } from "./link.ts";

/** What a link, a saved run and an earlier text have in common: each needs its model before it can be shown. */
export interface Replay {
  noun: "link" | "run" | "text";
  settings: Settings;
  model: ModelIdentity;
  /** A prompt by itself has none. */
  script?: Script;
  /** The same as words, which any real model can read. */
  words?: Script;
}

export function replayOfLink({ settings, model, tokens, cursor }: Link): Replay {
  return { noun: "link", settings, model, script: { tokens, cursor } };
}

export function replayOfWriting(writing: Writing): Replay {
  const { settings, model, tokens, cursor } = writing;
  return {
    noun: "text",
    settings: { ...settings, view: model.fingerprint ? "steps" : settings.view },
    model,
    script: model.fingerprint ? { tokens: idsOf(tokens), cursor } : undefined,
    words: scriptOf(writing, wordsOf),
  };
}
