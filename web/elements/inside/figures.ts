/** All that loads on demand. Other files may import its types, and nothing else. */
import { css } from "lit";
import { guessesStyles } from "./views/guesses.ts";
import { headsStyles } from "./views/heads.ts";
import { layersStyles } from "./views/layers.ts";
import { partsStyles } from "./views/parts.ts";
import { stripStyles } from "./views/strip.ts";
import { surpriseStyles } from "./views/surprise.ts";
import { tokensStyles } from "./views/tokens.ts";

export { Layers } from "./state/layers.ts";
export { Splitting } from "./state/splitting.ts";
export { Surprise } from "./state/surprise.ts";
export { TokenizerChoice } from "./state/tokenizer-choice.ts";
export { layersFigure, layersView } from "./views/layers.ts";
export { surpriseFigure } from "./views/surprise.ts";
export { tokensFigure } from "./views/tokens.ts";
export { describeGuesses, describeHead, describeSplit } from "./words.ts";

export const styles = css`
  ${partsStyles}${stripStyles}${tokensStyles}${surpriseStyles}${layersStyles}${guessesStyles}${headsStyles}
`;
