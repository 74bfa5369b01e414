// How often the recipes of docs/constraints.md are right, and not just valid.
import { load, type Message, type Model } from "nextword";
import { MAILS, MESSAGES } from "./labelled-examples.ts";
import type { Row } from "./measure.ts";

const LABELS = Object.keys(MESSAGES);
const FIELDS = ["order", "product", "city"];
const ORDER = {
  type: "object",
  properties: Object.fromEntries(
    FIELDS.map((field) => [field, { type: "string", minLength: 1, maxLength: 30 }]),
  ),
  required: FIELDS,
  additionalProperties: false,
};

function ask(question: string, text: string): Message[] {
  return [{ role: "user", content: `${question}\n\n${text}` }];
}

function row(name: string, hits: boolean[]): Row {
  return { name, unit: `of ${hits.length}`, samples: [hits.filter(Boolean).length] };
}

/** A worked example for each label, as earlier turns. None is among the messages that are scored. */
const SHOWN: [string, string][] = [
  ["You billed me for a plan that I never chose.", "billing"],
  ["When will the package get here?", "shipping"],
  ["The button does nothing when I click it.", "technical"],
  ["I cannot sign in any more.", "account"],
];

async function classify(model: Model, shown: typeof SHOWN): Promise<Row[]> {
  const question = `Which topic is this message about: ${LABELS.join(", ")}? Answer with one word.`;
  const turns = shown.flatMap(([text, label]): Message[] => [
    ...ask(question, text),
    { role: "assistant", content: label },
  ]);
  const cases: { label: string; logprobs: number[] }[] = [];
  for (const [label, texts] of Object.entries(MESSAGES)) {
    for (const text of texts) {
      const choices = await model.choose([...turns, ...ask(question, text)], LABELS);
      cases.push({
        label,
        logprobs: LABELS.map((each) => choices.find(({ text }) => text === each)?.logprob ?? 0),
      });
    }
  }
  const means = LABELS.map(
    (_, i) => cases.reduce((sum, { logprobs }) => sum + logprobs[i], 0) / cases.length,
  );
  const hits = (bias: number[]): boolean[] =>
    cases.map(({ label, logprobs }) => {
      const scores = logprobs.map((logprob, i) => logprob - bias[i]);
      return LABELS[scores.indexOf(Math.max(...scores))] === label;
    });
  const name = `labels, with ${shown.length} examples`;
  return [row(name, hits(LABELS.map(() => 0))), row(`${name}, less each label's mean`, hits(means))];
}

async function extract(model: Model, quoting: boolean): Promise<Row[]> {
  const question = "Give the order number, the product and the city in this mail, as JSON.";
  const right: boolean[][] = [];
  const invented: boolean[] = [];
  for (const [mail, ...expected] of MAILS) {
    const constraint = { jsonSchema: ORDER, ...(quoting && { quoteFrom: mail }) };
    const { value } = await model.generate(ask(question, mail), {
      constraint,
      temperature: 0,
      maxTokens: 60,
    });
    const found = FIELDS.map((field) => (value as Record<string, string>)[field].trim().toLowerCase());
    right.push(found.map((text, i) => text === expected[i].toLowerCase()));
    invented.push(...found.map((text) => !mail.toLowerCase().includes(text)));
  }
  const name = quoting ? "with quoteFrom" : "schema alone";
  return [
    row(`fields right, ${name}`, right.flat()),
    row(
      `mails wholly right, ${name}`,
      right.map((fields) => fields.every(Boolean)),
    ),
    row(`fields not in the mail, ${name}`, invented),
  ];
}

export async function accuracy(file: string, threads: number): Promise<Row[]> {
  using model = await load(file, { threads, cache: false });
  return [
    ...(await classify(model, [])),
    ...(await classify(model, SHOWN)),
    ...(await extract(model, false)),
    ...(await extract(model, true)),
  ];
}
