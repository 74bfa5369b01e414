// Runs unchanged in Node and in browsers.

/**
 * @typedef {object} Case
 * @property {string} source
 * @property {import("nextword").LoadOptions} options
 * @property {number} tokens The length of the prompt.
 */

/**
 * All that must not depend on where or how a model runs. `chunk` tokens of the prompt are fed at a time.
 * @param {typeof import("nextword")} nextword
 * @param {Case} testCase
 * @param {{threads: number, simd: "plain" | "relaxed", chunk: number}} way
 */
export async function outcome(nextword, { source, options, tokens }, { threads, simd, chunk }) {
  const model = await nextword.load(source, { ...options, threads, simd, cache: false });
  try {
    if (model.info.threads !== threads) throw new Error(`Only ${model.info.threads} threads started.`);
    const prompt = Array.from({ length: tokens }, (_, i) => (37 * i * i + 11) % 250);
    const session = await model.createSession(prompt.slice(0, chunk));
    for (let start = chunk; start < tokens; start += chunk)
      await session.append(prompt.slice(start, start + chunk));
    const logits = await digest(await session.logits());

    const sampling = { seed: 7, temperature: 1.2, topP: 0.95, typicalP: 0.98, repetitionPenalty: 1.1 };
    const chances = await digest((await session.inspect(sampling)).probabilities);
    const { text, steps } = await model.generate(prompt, { ...sampling, maxTokens: 12, ignoreEos: true });
    const figures = await digest(
      Float64Array.from(steps.flatMap(({ id, logprob, entropy }) => [id, logprob, entropy])),
    );
    return { fingerprint: model.info.fingerprint, logits, chances, text, figures };
  } finally {
    model.dispose();
  }
}

/** @param {ArrayBufferView} numbers */
async function digest({ buffer, byteOffset, byteLength }) {
  const hash = await crypto.subtle.digest("SHA-256", new Uint8Array(buffer, byteOffset, byteLength).slice());
  return btoa(String.fromCharCode(...new Uint8Array(hash)));
}
