// What suggestions save. They are the same on every machine, so this runs in Node and needs no idle one.
// The rules' constants come from the texts of `--texts tuning`, and the manual's figures from the held-out ones.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type * as nextword from "nextword";
import type * as autocomplete from "nextword/autocomplete";
import { DIST } from "../support/paths.ts";
import { HELD_OUT_GAPS, TUNING_GAPS } from "./code-gaps.ts";
import { humanProse, megabyteOfProse } from "./downloads.ts";
import { printTable, type Row } from "./measure.ts";
import { earlierReplies, HELD_OUT_WRITER, TUNING_WRITER } from "./typing-corpus.ts";
import { OTHER_HELD_OUT, OTHER_TUNING } from "./typing-languages.ts";
import { HELD_OUT, novelSample, type Sample, TUNING } from "./typing-texts.ts";
import { type Suggest, sumOf, type Tally, type } from "./typist.ts";

const NOVEL_CHARACTERS = 1200;

export interface Typing {
  /** Take the texts on which rules may be chosen, in place of the held-out ones. */
  tuning: boolean;
  /** Another build's `dist/`, to run in place of this one. */
  build: string;
}

type Options = autocomplete.AutocompleteOptions;

interface Bench {
  model: nextword.Model;
  /** What a controller with these options shows. */
  shown(options: Options): Suggest;
}

async function withBench(
  file: string,
  threads: number,
  build: string,
  use: (bench: Bench) => Promise<void>,
): Promise<void> {
  const script = (name: string): string => pathToFileURL(resolve(build || DIST, name)).href;
  const { load }: typeof nextword = await import(script("index.js"));
  const { Autocomplete }: typeof autocomplete = await import(script("autocomplete.js"));
  const model = await load(file, { threads, cache: false });
  const shown = (options: Options) => async (before: string) => {
    let answer: Promise<nextword.Suggestion[]> | undefined;
    const complete: nextword.Model["complete"] = (text, asked) => {
      answer = model.complete(text, asked);
      return answer;
    };
    const controller = new Autocomplete({ ...options, model: { complete }, delay: 0 });
    controller.update({ before });
    await answer;
    return controller.suggestion;
  };
  try {
    await use({ model, shown });
  } finally {
    model.dispose();
  }
}

const percent = (name: string, part: number, whole: number): Row => ({
  name,
  unit: "%",
  samples: [(100 * part) / whole],
});

function rowsOf(name: string, { characters, keystrokes, wrong }: Tally): Row[] {
  return [
    percent(`${name}, ${characters} characters: saved`, characters - keystrokes, characters),
    percent(`${name}: keys after which a wrong word shows`, wrong, keystrokes),
  ];
}

async function typeAll(samples: readonly Sample[], suggest: (sample: Sample) => Suggest): Promise<Tally[]> {
  const tallies: Tally[] = [];
  for (const sample of samples) tallies.push(await type(sample.written ?? "", sample.typed, suggest(sample)));
  return tallies;
}

function rowsByKind(samples: readonly Sample[], tallies: readonly Tally[]): Row[] {
  const kinds = [...new Set(samples.map(({ kind }) => kind))];
  return kinds.flatMap((kind) => rowsOf(kind, sumOf(tallies.filter((_, i) => samples[i].kind === kind))));
}

function report(title: string, samples: readonly Sample[], tallies: readonly Tally[]): void {
  const all = sumOf(tallies);
  printTable(title, [
    ...rowsByKind(samples, tallies),
    ...rowsOf("All", all),
    percent("All: keys after which anything shows", all.showing, all.keystrokes),
    percent(
      "All: saved, if one key takes several right words",
      all.characters - all.keystrokes + all.spared,
      all.characters,
    ),
  ]);
}

async function englishSamples(tuning: boolean): Promise<Sample[]> {
  const novel = await humanProse(tuning ? "chesterton-thursday" : "chesterton-ball");
  return [...(tuning ? TUNING : HELD_OUT), novelSample(novel, NOVEL_CHARACTERS)];
}

export function keystrokesSaved(file: string, threads: number, { tuning, build }: Typing): Promise<void> {
  return withBench(file, threads, build, async ({ shown }) => {
    const samples = await englishSamples(tuning);
    report("English, without context", samples, await typeAll(samples, () => shown({})));
    report("English, with context", samples, await typeAll(samples, ({ context }) => shown({ context })));
  });
}

export function savedInOtherLanguages(
  file: string,
  threads: number,
  { tuning, build }: Typing,
): Promise<void> {
  return withBench(file, threads, build, async ({ shown }) => {
    const others = tuning ? OTHER_TUNING : OTHER_HELD_OUT;
    printTable(
      "Other languages, and code",
      rowsByKind(others, await typeAll(others, ({ code }) => shown({ code }))),
    );
  });
}

/** The corpus has nothing to do with any text but the last, so it shows both what one can gain and what it can cost. */
export function savedByCorpus(file: string, threads: number, { tuning, build }: Typing): Promise<void> {
  return withBench(file, threads, build, async ({ shown }) => {
    const writer = tuning ? TUNING_WRITER : HELD_OUT_WRITER;
    const replies = earlierReplies(writer);
    const corpus = [await megabyteOfProse(), ...replies];
    const completed = async (words: number, options: Options): Promise<number> => {
      let count = 0;
      for (const phrase of writer.stock) {
        let typed = phrase.split(" ", words).join(" ");
        for (let more = " "; more && typed !== phrase && phrase.startsWith(typed); typed += more)
          more = await shown(options)(`Hello,\n\nThank you for your message. ${typed}`);
        if (typed === phrase || `${typed}.` === phrase) count++;
      }
      return count;
    };
    const samples = [...(await englishSamples(tuning)), writer.reply];
    const without = await typeAll(samples, () => shown({}));
    const tallies = await typeAll(samples, () => shown({ corpus }));
    const phrases: Row[] = [];
    for (const [name, options] of Object.entries({
      "no corpus": {},
      "the replies alone": { corpus: replies },
      "all of it": { corpus },
    })) {
      for (const words of [2, 3]) {
        const samples = [await completed(words, options)];
        phrases.push({
          name: `Stock phrases completed after ${words} words, with ${name}`,
          unit: `of ${writer.stock.length}`,
          samples,
        });
      }
    }
    printTable("With a corpus of 50 replies and 1 MB of other prose", [
      ...phrases,
      ...samples.map(({ kind }, i) => ({
        name: `${kind}: fewer keys than the ${without[i].keystrokes} without it`,
        unit: "",
        samples: [without[i].keystrokes - tallies[i].keystrokes],
      })),
      ...rowsOf("All", sumOf(tallies)),
      ...rowsOf("All without it", sumOf(without)),
    ]);
  });
}

/** A gap counts if the best suggestion is exactly what belongs in it. */
export function gapsFilled(file: string, threads: number, { tuning, build }: Typing): Promise<void> {
  return withBench(file, threads, build, async ({ model }) => {
    const { byPrefix, bySuffix } = tuning ? TUNING_GAPS : HELD_OUT_GAPS;
    const right = new Set<string>();
    for (const gap of [...byPrefix, ...bySuffix]) {
      const [before, wanted, suffix] = gap.split(/[«»]/);
      const [best] = await model.complete(before, { code: true, suffix, count: 1 });
      if (best?.text === wanted) right.add(gap);
      else console.log(`Wanted ${JSON.stringify(wanted)}, and got ${JSON.stringify(best?.text ?? "")}`);
    }
    const row = (name: string, gaps: string[]): Row =>
      percent(`${name}, ${gaps.length} gaps`, gaps.filter((gap) => right.has(gap)).length, gaps.length);
    printTable("Gaps in code that are filled rightly", [
      row("The code before tells", byPrefix),
      row("Only the code after tells", bySuffix),
      row("All", [...byPrefix, ...bySuffix]),
    ]);
  });
}
