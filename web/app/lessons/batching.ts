import { css, html, nothing, type TemplateResult } from "lit";
import type { Result } from "nextword";
import { Job } from "../../elements/state/job.ts";
import { button } from "../../elements/views/controls.ts";
import { beyondNote } from "../../elements/views/dead-end.ts";
import { preamble } from "../../elements/views/preamble.ts";

const OTHERS = 7;

/** Greedy decoding by itself, and then in a batch with other texts. */
export class BatchingTest extends Job {
  results: Result[] = [];

  test(): Promise<void> {
    return this.perform(async (model, signal) => {
      this.results = [];
      const { prompt, maxTokens } = this.settings;
      const greedy = (): Promise<Result> => model.generate(prompt, { temperature: 0, maxTokens, signal });
      const other = (_: unknown, seed: number): Promise<Result> =>
        model.generate(prompt, { seed, maxTokens, signal });
      const alone = await greedy();
      const [batched] = await Promise.all([greedy(), ...Array.from({ length: OTHERS }, other)]);
      if (!signal.aborted) this.results = [alone, batched];
    });
  }

  protected override restart(): void {
    this.results = [];
  }
}

function verdict([alone, batched]: Result[]): string {
  if (!alone || !batched) return "";
  const same = alone.text === batched.text && alone.logprob === batched.logprob;
  return same ? "The two agree to the last digit." : "The two differ, which is a fault in Nextword.";
}

export function batchingView(test: BatchingTest): TemplateResult {
  const rows = test.results.map(
    ({ text, logprob }, index) => html`<div>
      <dt class="title">${index === 0 ? "Alone" : `In a batch with ${OTHERS} other texts`}</dt>
      <dd class="reading">${test.settings.prompt}${text}</dd>
      <dd class="hint">Log of its chance: <code>${logprob}</code></dd>
    </div>`,
  );
  return html`<div class="stack batching">
    ${button("Run greedy alone, then in a batch", () => test.test(), !test.busy, "primary")}
    <p role="status">${test.busy ? "Running…" : verdict(test.results)}</p>
    ${preamble(test)} ${beyondNote(test)} ${rows.length > 0 ? html`<dl class="stack">${rows}</dl>` : nothing}
  </div>`;
}

export const batchingStyles = css`
  .batching {
    justify-items: start;
    overflow-wrap: anywhere;
  }
  .batching code {
    font-size: 1.1em;
    color: var(--text);
  }
`;
