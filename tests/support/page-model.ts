import type { LoadOptions, Progress } from "nextword";
import type { Frame, Page } from "playwright-core";
import { expect } from "vitest";
import { LLAMA_EXPECTED } from "./model-host.ts";

export interface Outcome {
  ids?: number[];
  threads?: number;
  cached?: boolean;
  progress: Progress[];
  error?: { code: string; message: string };
}

/** Loads the small Llama model in a page that has the global `nextword`, and generates greedily. */
export function runInPage(
  page: Page | Frame,
  source: string,
  options: Omit<LoadOptions, "draft"> = {},
): Promise<Outcome> {
  return page.evaluate(
    async ({ source, options, prompt, maxTokens }) => {
      const progress: Progress[] = [];
      try {
        const onProgress = (event: Progress): number => progress.push(event);
        const model = await nextword.load(source, { precision: "f32", threads: 2, ...options, onProgress });
        const { steps } = await model.generate(prompt, { temperature: 0, maxTokens });
        model.dispose();
        return {
          ids: steps.map((step) => step.id),
          threads: model.info.threads,
          cached: model.info.cached,
          progress,
        };
      } catch (error) {
        const { code, message } = error as { code: string; message: string };
        return { progress, error: { code, message } };
      }
    },
    { source, options, prompt: LLAMA_EXPECTED.promptIds, maxTokens: LLAMA_EXPECTED.greedy.ids.length },
  );
}

/** Checks that the model gave the tokens that transformers gives. */
export async function expectWorks(running: Promise<Outcome>, also: Partial<Outcome> = {}): Promise<Outcome> {
  const outcome = await running;
  expect(outcome.error).toBeUndefined();
  expect(outcome).toMatchObject({ ids: LLAMA_EXPECTED.greedy.ids, ...also });
  return outcome;
}
