// A typist who never errs, sees every suggestion, and presses the key that gets furthest.

export type Suggest = (draft: string) => Promise<string>;

export interface Tally {
  characters: number;
  keystrokes: number;
  /** Every suggestion that was shown, and whether all of it was right. */
  shown: { text: string; right: boolean }[];
}

/** One key takes a whole suggestion, or its first word. As in the element, its rest then stays on show. */
export async function type(written: string, typed: string, suggest: Suggest): Promise<Tally> {
  const text = written + typed;
  const tally: Tally = { characters: typed.length, keystrokes: 0, shown: [] };
  let offer = "";
  for (let place = written.length; place < text.length; tally.keystrokes++) {
    const isRight = (part: string): boolean => part !== "" && text.startsWith(part, place);
    if (!offer && place > 0) {
      offer = await suggest(text.slice(0, place));
      if (offer) tally.shown.push({ text: offer, right: isRight(offer) });
    }
    const entered = [offer, /^\s*\S+/.exec(offer)?.[0] ?? ""].find(isRight) ?? text[place];
    offer = offer.startsWith(entered) ? offer.slice(entered.length) : "";
    place += entered.length;
  }
  return tally;
}

export function percentSaved(tallies: readonly Tally[]): number {
  const total = (field: "characters" | "keystrokes"): number =>
    tallies.reduce((sum, tally) => sum + tally[field], 0);
  return 100 * (1 - total("keystrokes") / total("characters"));
}
