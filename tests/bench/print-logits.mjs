// Usage: print-logits.mjs MODEL PASSAGES. Writes the float32 logits after each token of a JSON list of lists.
import { pipeline } from "node:stream/promises";
import { load } from "nextword";

const [source, passages] = process.argv.slice(2);
const model = await load(source, { threads: 1 });

async function* logits() {
  for (const [first, ...rest] of JSON.parse(passages)) {
    const session = await model.createSession([first]);
    yield new Uint8Array((await session.logits()).buffer);
    for (const id of rest) {
      await session.append([id]);
      yield new Uint8Array((await session.logits()).buffer);
    }
    session.dispose();
  }
}

await pipeline(logits, process.stdout);
model.dispose();
