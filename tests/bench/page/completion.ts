// Autocomplete, as a typist meets it.
import type { Model } from "nextword";
import { milliseconds, quantile, type Row } from "../measure.ts";
import { type Job, withModel } from "./features.ts";

/** The cut-off of both ways of suggesting in `keystrokesSaved`. */
const MIN_PROBABILITY = 0.1;

/** The wait after each of `keystrokes` characters, typed at the end of documents of three lengths. */
export function latency(job: Job, text: string, keystrokes: number): Promise<Row[]> {
  return withModel(job, async (model) => {
    const ids = (await model.tokenize(text)).map((token) => token.id);
    const rows: Row[] = [];
    for (const length of [100, 1000, 10_000].filter((length) => length < ids.length)) {
      const start = (await model.detokenize(ids.slice(0, length))).length;
      const opening = await milliseconds(() => model.complete(text.slice(0, start)));
      const samples = [];
      for (let typed = 1; typed <= keystrokes; typed++) {
        samples.push(await milliseconds(() => model.complete(text.slice(0, start + typed))));
      }
      rows.push(
        { name: `${length} tokens`, unit: "ms", samples },
        { name: `${length} tokens, 95th percentile`, unit: "ms", samples: [quantile(samples, 0.95)] },
        { name: `${length} tokens, first suggestion`, unit: "ms", samples: [opening] },
      );
    }
    return rows;
  });
}

type Suggest = (typed: string) => Promise<string>;

export function keystrokesSaved(job: Job, text: string): Promise<Row[]> {
  return withModel(job, async (model) => {
    const ways: Record<string, Suggest> = {
      "complete(), as it comes": async (typed) => (await model.complete(typed))[0]?.text ?? "",
      [`with healing, down to a chance of ${MIN_PROBABILITY}`]: async (typed) =>
        (await model.complete(typed, { minProbability: MIN_PROBABILITY }))[0]?.text ?? "",
      [`without healing, down to a chance of ${MIN_PROBABILITY}`]: (typed) => continueGreedily(model, typed),
    };
    const rows: Row[] = [];
    for (const [name, suggest] of Object.entries(ways)) {
      rows.push({
        name,
        unit: "%",
        samples: [100 * (1 - (await countKeystrokes(text, suggest)) / text.length)],
      });
    }
    return rows;
  });
}

/** The typist takes a suggestion's first word, with one key, when all of that word is right. */
async function countKeystrokes(text: string, suggest: Suggest): Promise<number> {
  let keystrokes = 1;
  for (let place = 1; place < text.length; keystrokes++) {
    const word = /^\s*\S+/.exec(await suggest(text.slice(0, place)))?.[0];
    place += word && text.startsWith(word, place) ? word.length : 1;
  }
  return keystrokes;
}

/** What a plain runtime would suggest: it takes a half-typed word for a whole token. */
async function continueGreedily(model: Model, typed: string): Promise<string> {
  let text = "";
  let logprob = 0;
  for await (const step of model.stream(typed, { temperature: 0, maxTokens: 8 })) {
    logprob += step.logprob;
    if (logprob < Math.log(MIN_PROBABILITY) || /\S\s/.test(text)) break;
    text += step.delta;
  }
  return text;
}
