// A model that the catalog calls a starter must be small, and still be itself on the fast path.
import { statSync } from "node:fs";
import type { Model } from "nextword";
import { expect, test } from "vitest";
import catalog from "../../models/catalog.json";
import { withModel } from "../support/logits.ts";
import { realCheckpoint, realGguf } from "../support/real-models.ts";
import { idsOf } from "../support/streams.ts";

/** With the page and its code, a first visit then stays below 14 MB. */
const MAX_BYTES = 12_400_000;
const MAX_DIVERGENCE = 0.03;

const TEXTS = [
  "My grandmother kept bees behind the orchard, and every August we helped her carry the frames into the kitchen. " +
    '"Walk slowly," she would say, "and they will think you are a tree." I never believed her, but I was never stung.',
  "The council voted 7 to 2 on Tuesday to close the bridge for repairs, which are expected to cost $4.5 million. " +
    "Officials said that buses would take a longer route until the work ends in March.",
  "Water expands when it freezes because its molecules form an open lattice. As a result, ice is less dense than " +
    "the liquid, and lakes freeze from the top down.",
  "def median(values):\n    ordered = sorted(values)\n    middle = len(ordered) // 2\n    if len(ordered) % 2 == 1:\n" +
    "        return ordered[middle]\n    return (ordered[middle - 1] + ordered[middle]) / 2\n",
];

/** The log-probabilities after each token of the texts. */
async function logprobsOf(model: Model): Promise<Float32Array[]> {
  const rows: Float32Array[] = [];
  for (const text of TEXTS) {
    const [first, ...rest] = idsOf(await model.tokenize(text));
    const session = await model.createSession([first]);
    for (const id of rest) {
      const logits = await session.logits();
      const logTotal = Math.log(logits.reduce((total, logit) => total + Math.exp(logit), 0));
      rows.push(logits.map((logit) => logit - logTotal));
      await session.append([id]);
    }
    session.dispose();
  }
  return rows;
}

test.for(catalog.models.filter((model) => model.starter))(
  "$name as a starter",
  async ({ name }, { skip }) => {
    const file = (await realGguf(name, "starter")) ?? skip();
    expect(statSync(file).size).toBeLessThan(MAX_BYTES);

    const exact = await withModel((await realCheckpoint(name)) ?? skip(), logprobsOf);
    const fast = await withModel(file, logprobsOf, {});
    const divergences = exact.map((row, at) =>
      row.reduce((sum, p, id) => sum + Math.exp(p) * (p - fast[at][id]), 0),
    );
    const mean = divergences.reduce((sum, each) => sum + each) / divergences.length;
    expect(mean).toBeGreaterThan(0);
    expect(mean).toBeLessThan(MAX_DIVERGENCE);
  },
);
