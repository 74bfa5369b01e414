import { html, type TemplateResult } from "lit";
import { BaseElement } from "./base-element.ts";
import { BeamTree } from "./state/beam-tree.ts";
import { Comparison } from "./state/comparison.ts";
import type { Context } from "./state/experiment.ts";
import { OwnText } from "./state/own-text.ts";
import { Run } from "./state/run.ts";
import { viewStyles } from "./styles/views.ts";
import { beamsView } from "./views/beams.ts";
import { compareView } from "./views/compare.ts";
import { preamble } from "./views/preamble.ts";
import { stagesFigure } from "./views/stages.ts";

/** @hidden One view by itself, on a prompt that the author sets. */
abstract class FigureElement extends BaseElement {
  static override styles = [BaseElement.styles, viewStyles];

  protected override readonly placesFailures = true;
}

/** `<nextword-stages>`: how the token after the prompt gets chosen. */
export class StagesElement extends FigureElement {
  protected renderView(context: Context): TemplateResult {
    return stagesFigure(this.use(Run, context), this.frame.width);
  }
}

/**
 * `<nextword-compare>`: greedy decoding, sampling and beam search side by side. Its "Run 8 times" takes the eight
 * seeds after its own, so record those too if it runs on a recording.
 */
export class CompareElement extends FigureElement {
  protected renderView(context: Context): TemplateResult {
    const [comparison, own] = [this.use(Comparison, context), this.use(OwnText, context)];
    return html`${preamble(comparison, own)} ${compareView(comparison, own)}`;
  }
}

/** `<nextword-beams>`: the tree of a beam search. */
export class BeamsElement extends FigureElement {
  protected renderView(context: Context): TemplateResult {
    const tree = this.use(BeamTree, context);
    return html`${preamble(tree)} ${beamsView(tree)}`;
  }
}
