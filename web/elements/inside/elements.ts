/** Every page that loads the elements gets this file, so it only names what `Inside` fetches. */
import type { TemplateResult } from "lit";
import { BaseElement } from "../base-element.ts";
import type { Context } from "../state/experiment.ts";
import { textStyles } from "../styles/text.ts";
import { type Figures, Inside } from "./on-demand.ts";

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

/** `<nextword-tokens>`: how a text splits. It fetches a model's tokenizer, and never its weights. */
export class TokensElement extends InsideElement {
  protected override readonly needsWeights = false;

  protected draw({ Splitting, TokenizerChoice, tokensFigure }: Figures, context: Context): TemplateResult {
    const choice = this.use(TokenizerChoice, context).loadUnasked(this.autoload === true);
    choice.onLoad = (name) => this.emit("load", { name, table: false, recording: false });
    return tokensFigure(this.use(Splitting, context), choice);
  }
}

/** `<nextword-surprise>`: the reader's text, shaded by how little the model expected each token. */
export class SurpriseElement extends InsideElement {
  protected draw({ Surprise, surpriseFigure }: Figures, context: Context): TemplateResult {
    return surpriseFigure(this.use(Surprise, context));
  }
}

/** `<nextword-layers>`: each layer's guess, and where each head looks. */
export class LayersElement extends InsideElement {
  static override properties = { panel: {}, layer: {}, head: {} };

  declare panel?: string | null;
  declare layer?: number | string | null;
  declare head?: number | string | null;

  protected draw({ Layers, layersFigure }: Figures, context: Context): TemplateResult {
    const { panel, layer, head } = this;
    return layersFigure(this.use(Layers, context).openOn({ panel, layer, head }), this.frame.width);
  }
}
