import type { TemplateResult } from "lit";
import type { TableModel, Token, Trace } from "nextword";
import type { Figures } from "../../elements/inside/on-demand.ts";
import type { BeamTree } from "../../elements/state/beam-tree.ts";
import type { Comparison } from "../../elements/state/comparison.ts";
import type { Context, Experiment } from "../../elements/state/experiment.ts";
import type { OwnText } from "../../elements/state/own-text.ts";
import type { Settings } from "../../elements/state/settings.ts";
import type { Candidate, Card, CardKind } from "../../elements/state/stage-cards.ts";

/** What a stages figure shows at this moment. */
export interface Stages {
  settings: Settings;
  trace: Trace;
  /** The model's likeliest token. */
  top: Candidate;
  card(kind: CardKind): Card | undefined;
  quote(token: Token): string;
}

/** What a figure that loads on demand needs of its lesson. */
interface Host {
  use<T extends Experiment>(kind: new (context: Context) => T): T;
  /** In ems. */
  width: number;
}

/** `observe` says what the figure shows. It goes by the figures, so it holds for any model and any setting. */
type Figure =
  | { figure: "stages"; observe(stages: Stages): string }
  | { figure: "compare"; observe(comparison: Comparison, own: OwnText): string }
  | { figure: "beams"; observe(tree: BeamTree): string }
  | { figure: "batching" }
  | {
      figure: "inside";
      show(figures: Figures, host: Host): [Experiment, figure: TemplateResult, observation?: string];
    };

/** A button that switches some settings on and off, or one that draws a new random number at each press. */
export type Try = { label: string; settings: Partial<Settings> } | { label: string; redraws: true };

export type Lesson = Figure & {
  title: string;
  text: string;
  /** What the figure starts with. */
  settings: Partial<Settings>;
  /** A table to use in place of the page's model. */
  table?: TableModel["table"];
  /** What the toy table cannot show, if anything. */
  toyLimit?: string;
  tries: Try[];
};
