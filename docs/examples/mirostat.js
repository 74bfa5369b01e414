// Mirostat 2 (Basu et al., 2021, https://arxiv.org/abs/2007.14966) holds a text's surprise near a target, in bits for
// each token. It cuts the tokens that would surprise more than a limit, and moves that limit after each step. So it
// has state, and each text needs its own.
import { load } from "nextword";

function mirostat(target, rate = 0.1) {
  let limit = 2 * target;
  let surprises;
  return (logits, { tokens }) => {
    if (surprises) limit -= rate * (surprises[tokens.at(-1)] - target);
    const top = logits.reduce((a, b) => Math.max(a, b));
    const inBits = () => {
      const total = Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit - top), 0));
      return logits.map((logit) => (top + total - logit) / Math.LN2);
    };
    inBits().forEach((surprise, id) => {
      if (surprise > limit && logits[id] < top) logits[id] = -Infinity;
    });
    surprises = inBits();
  };
}

const model = await load("SmolLM2-135M-Instruct");
for (const target of [1, 5]) {
  const options = { maxTokens: 48, seed: 1, processLogits: mirostat(target) };
  const { text, steps, logprob } = await model.generate("Once upon a time", options);
  console.log(-logprob / Math.LN2 / steps.length, JSON.stringify(text));
}
