/** Every page that loads the elements gets this file, so it only names what `Inside` fetches. */
import type { TemplateResult } from "lit";
import { BaseElement } from "../base-element.ts";
import type { Context } from "../state/experiment.ts";
import { textStyles } from "../styles/text.ts";
import { type Figures, Inside } from "./on-demand.ts";

/** @hidden A figure whose code loads when a page first shows one. */
abstract class InsideElement extends BaseElement {
  static override styles = [BaseElement.styles, textStyles];

  protected override readonly placesFailures = true;
  readonly #inside = new Inside(this, (error) => this.emit("error", { error }));

  protected abstract draw(figures: Figures, context: Context): TemplateResult;

  protected renderView(context: Context): TemplateResult {
    const { figures, placeholder } = this.#inside;
    return figures ? this.draw(figures, context) : placeholder;
  }
}

/**
 * `<nextword-tokens>`: how a text of up to 10,000 characters splits. It fetches a model's tokenizer and never its
 * weights, so a lone `tokenizer.json` will do, and its `nextword-load` then has no `fingerprint`. The spelling of
 * a control token is ordinary text. A table splits into its words and single bytes, and a recording splits only
 * its prompts.
 */
export class TokensElement extends InsideElement {
  protected override readonly needsWeights = false;

  protected draw({ Splitting, TokenizerChoice, tokensFigure }: Figures, context: Context): TemplateResult {
    const choice = this.use(TokenizerChoice, context).loadUnasked(this.autoload === true);
    choice.onLoad = (name) => this.emit("load", { name, table: false, recording: false });
    return tokensFigure(this.use(Splitting, context), choice);
  }
}

/**
 * `<nextword-surprise>`: a text of up to 10,000 characters, shaded by how little the model expected each token
 * after the first. The darkest shade is 20 bits. The model reads the text as it reads any prompt, with no chat
 * template, and as far as its context reaches. It works with a table, but not with a recording.
 */
export class SurpriseElement extends InsideElement {
  protected draw({ Surprise, surpriseFigure }: Figures, context: Context): TemplateResult {
    return surpriseFigure(this.use(Surprise, context));
  }
}

/**
 * `<nextword-layers>`: each layer's guess, and where each head looks, at one token of a text. It draws
 * `session.internals()`, so it needs a live model.
 *
 * Many heads put most of their weight on the first token, whatever it is. So that token is grey and sets no scale
 * for the shades, but the percentages are the true weights. Some models, such as Pythia, also rest on the first
 * full stop.
 */
export class LayersElement extends InsideElement {
  static override properties = { panel: {}, layer: {}, head: {} };

  /** "guesses" or "attention" shows only that panel. The default is "both". */
  declare panel?: string | null;
  /** The layer to open on, counted from 1. Without `head`, it is the mean of the layer's heads. */
  declare layer?: number | string | null;
  /** The head to open on, counted from 1. By default it is the search's best match. A starter ignores both. */
  declare head?: number | string | null;

  protected draw({ Layers, layersFigure }: Figures, context: Context): TemplateResult {
    const { panel, layer, head } = this;
    return layersFigure(this.use(Layers, context).openOn({ panel, layer, head }), this.frame.width);
  }
}
