// Contrastive decoding (Li et al., 2023, https://arxiv.org/abs/2210.15097). A small model has the faults of a larger
// one, only more so. So among the tokens that an "expert" finds plausible, this prefers those that it likes much more
// than an "amateur" does. The two must share a vocabulary. The paper searches with beams, and this is greedy.
import { load } from "nextword";

const expert = await load("pythia-70m");
const amateur = await load("pythia-14m");
const prompt = "The old lighthouse keeper";
const follower = await amateur.createSession(prompt);

async function contrast(logits, { tokens }) {
  await follower.append(tokens.slice(follower.tokens.length));
  const naive = await follower.logits();
  // A token is plausible if it has a tenth of the top token's probability.
  const least = logits.reduce((a, b) => Math.max(a, b)) + Math.log(0.1);
  for (let id = 0; id < logits.length; id++) {
    logits[id] = logits[id] < least ? -Infinity : logits[id] - naive[id];
  }
}

const options = { maxTokens: 48, temperature: 0 };
console.log(JSON.stringify((await expert.generate(prompt, options)).text));
console.log(JSON.stringify((await expert.generate(prompt, { ...options, processLogits: contrast })).text));
