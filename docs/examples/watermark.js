// A watermark (Kirchenbauer et al., 2023, https://arxiv.org/abs/2301.10226). A key and the previous token pick a
// "green" quarter of the vocabulary, which is favoured a little. Whoever has the key can count a text's green tokens,
// and needs only the tokenizer. A z-score above 4 comes about by chance in 3 of 100,000 texts.
import { load } from "nextword";

const model = await load("SmolLM2-135M-Instruct");
const [KEY, SHARE, BOOST] = [0x5eed, 0.25, 2];

// Quick, but no cryptographic hash: a determined reader could work out the key.
const mix = (x) => Math.imul(x ^ (x >>> 16), 0x45d9f3b);
const isGreen = (previous, id) => mix(mix(mix(previous ^ KEY) + id)) >>> 0 < SHARE * 2 ** 32;

function watermark(logits, { tokens }) {
  const previous = tokens.at(-1);
  for (let id = 0; id < logits.length; id++) if (isGreen(previous, id)) logits[id] += BOOST;
}

async function zScore(text) {
  const ids = (await model.tokenize(text)).map(({ id }) => id);
  // A pair that comes again is no new evidence.
  const pairs = new Map(ids.slice(1).map((id, i) => [`${ids[i]} ${id}`, isGreen(ids[i], id)]));
  const green = [...pairs.values()].filter(Boolean).length;
  return (green - SHARE * pairs.size) / Math.sqrt(pairs.size * SHARE * (1 - SHARE));
}

const options = { maxTokens: 80, topK: 50, seed: 1 };
const [marked, plain] = await Promise.all([
  model.generate("Once upon a time", { ...options, processLogits: watermark }),
  model.generate("Once upon a time", options),
]);
console.log("marked", await zScore(marked.text), "plain", await zScore(plain.text));
