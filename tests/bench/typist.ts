// A typist who never errs, sees every suggestion, and takes each right word of it with one key.

export type Suggest = (draft: string) => Promise<string>;

export interface Tally {
  characters: number;
  /** With one key for each word that is taken. */
  keystrokes: number;
  /** How many of those a key for the whole suggestion would spare. */
  spared: number;
  /** Every suggestion that was shown, and whether all of it was right. */
  shown: { text: string; right: boolean }[];
}

/** As in the element, the rest of a suggestion stays on show while the typist takes it or types along it. */
export async function type(written: string, typed: string, suggest: Suggest): Promise<Tally> {
  const text = written + typed;
  const tally: Tally = { characters: typed.length, keystrokes: 0, spared: 0, shown: [] };
  let offer = "";
  for (let place = written.length; place < text.length; tally.keystrokes++) {
    const isRight = (part: string): boolean => part !== "" && text.startsWith(part, place);
    if (!offer && place > 0) {
      offer = await suggest(text.slice(0, place));
      if (offer) tally.shown.push({ text: offer, right: isRight(offer) });
      if (isRight(offer)) tally.spared += [...offer.matchAll(/\s*\S+|\s/g)].length - 1;
    }
    const word = /^\s*\S+/.exec(offer)?.[0] ?? "";
    const entered = isRight(word) ? word : text[place];
    offer = offer.startsWith(entered) ? offer.slice(entered.length) : "";
    place += entered.length;
  }
  return tally;
}

export function percentSaved(tallies: readonly Tally[], taking: "words" | "all" = "words"): number {
  const total = (field: "characters" | "keystrokes" | "spared"): number =>
    tallies.reduce((sum, tally) => sum + tally[field], 0);
  const keystrokes = total("keystrokes") - (taking === "all" ? total("spared") : 0);
  return 100 * (1 - keystrokes / total("characters"));
}
