/** What a recording says of itself. docs/recordings.md tells how it differs from a live model. */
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
