/**
 * What a recording says of itself. Its `info.architecture` is "recording", and it differs from a live model in
 * these ways:
 *
 * - A text that reaches a place which was not recorded ends with the `finishReason` "unrecorded". A call that
 *   needs more, such as another prompt or a beam that leaves, rejects with that code.
 * - `info.vocabSize` is twice the model's, to give each rank an id too.
 * - Penalties work in full, but steer a text off the recorded paths. `logitBias` acts only where its token is
 *   spelt.
 * - Only the recorded prompts split into tokens as the model would split them. Other text takes the longest token
 *   that the file spells, or else an unspelt token for each byte.
 * - It has no chat template, takes no constraint, and holds too little for `complete()`.
 */
export interface RecordingInfo {
  /** The texts that it starts from. */
  prompts: string[];
  /** The seeds whose sampled texts it follows. */
  seeds: number[];
  /** That of the model that was recorded. */
  fingerprint: string;
  /**
   * That of the model that was recorded, whose token ids the recording keeps. The id `vocabSize + rank`
   * stands for a token of which the recording has the chance and the rank, but not the spelling.
   */
  vocabSize: number;
}
