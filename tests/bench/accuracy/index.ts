// How often the obvious calls are right, and not just valid. All texts are model-written and model-labelled. Prompts,
// weights and settings were chosen on tuning.json alone, and held-out.json has other tasks by another writer.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "nextword";
import { ROOT } from "../../support/paths.ts";
import type { Row } from "../measure.ts";
import { chatRows, type Question } from "./chats.ts";
import { type ExtractionTask, extractionRows } from "./extraction.ts";
import { type LabellingTask, labellingRows } from "./labelling.ts";

export interface Texts {
  labelling: LabellingTask[];
  extraction: ExtractionTask[];
  questions: Question[];
}

export function readTexts(tuning: boolean): Texts {
  return JSON.parse(
    readFileSync(join(ROOT, "tests/bench/accuracy", tuning ? "tuning.json" : "held-out.json"), "utf8"),
  );
}

export async function accuracy(file: string, threads: number, tuning: boolean): Promise<Row[]> {
  using model = await load(file, { threads, cache: false });
  const { labelling, extraction, questions } = readTexts(tuning);
  return [
    ...(await labellingRows(model, labelling, "labels alone")),
    ...(await labellingRows(model, labelling, "descriptions")),
    ...(await labellingRows(model, labelling, "three examples each")),
    ...(await extractionRows(model, extraction, false)),
    ...(await extractionRows(model, extraction, true)),
    ...(model.info.chat ? await chatRows(model, questions) : []),
  ];
}
