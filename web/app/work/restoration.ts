import { plural } from "../../elements/format.ts";
import { fileError, Store } from "../../elements/state/store.ts";
import { type Fate, readCopy, restore } from "./saved-copy.ts";

const REPORTS: Record<Fate, (items: string) => string> = {
  restored: (items) => `Restored: ${items}.`,
  present: (items) => `Already here: ${items}.`,
  differs: (items) => `Left out, since you have your own here: ${items}.`,
  unstored: (items) => `Not stored, since storage is full, refused or damaged: ${items}. Keep the file.`,
  damaged: (items) => `Damaged in the copy: ${items}.`,
  newer: (items) => `From a newer version of this page: ${items}. Reload, and try again.`,
};

function report(outcomes: { label: string; fate: Fate }[]): string[] {
  return Object.entries(REPORTS).flatMap(([fate, sentence]) => {
    const labels = outcomes.filter((outcome) => outcome.fate === fate).map(({ label }) => label);
    const kinds = [...new Set(labels)].map((label) => {
      const { length } = labels.filter((other) => other === label);
      return length > 1 ? `“${label}” (${plural(length, "item")})` : `“${label}”`;
    });
    return kinds.length > 0 ? sentence(kinds.join(", ")) : [];
  });
}

/** What came of the last saved copy that the reader opened. */
class Restoration extends Store {
  outcome?: { sentences: string[]; error?: Error };

  async open(file: File): Promise<void> {
    try {
      this.outcome = { sentences: report(restore(await readCopy(file))) };
    } catch (thrown) {
      this.outcome = { sentences: [], error: fileError(file.name, thrown) };
    }
    this.notify();
  }

  dismiss(): void {
    this.outcome = undefined;
    this.notify();
  }
}

export const restoration: Restoration = new Restoration();
