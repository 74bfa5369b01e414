// Sets a recording against its model: after each prompt, and along the greedy text from there.
// Usage: node tests/bench/recording-accuracy.mjs FILE.nextword MODEL
import { pathToFileURL } from "node:url";
import { load } from "nextword";

const TEMPERATURES = [0.5, 0.7, 0.8, 1, 1.2, 1.5];
const TOP_PS = [0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99];
const MIN_PS = [0.001, 0.01, 0.02, 0.05, 0.1, 0.3];
const EPSILONS = [0.0003, 0.001, 0.01];
const TOP_CHANCES = 10;

/**
 * The cuts by their definitions, apart from the sampler.
 * @param {Float32Array} logits
 */
function figuresOf(logits) {
  const sorted = logits.filter(Number.isFinite).sort().reverse();
  const each = TEMPERATURES.map((temperature) => {
    const masses = Float64Array.from(sorted).map((logit) => Math.exp((logit - sorted[0]) / temperature));
    let total = 0;
    const running = masses.map((mass) => {
      total += mass;
      return total;
    });
    /** @param {number} least */
    const keptFrom = (least) => Math.max(1, masses.findLastIndex((mass) => mass >= least) + 1);
    return {
      counts: [
        ...TOP_PS.map((p) => 1 + running.findIndex((sum) => sum >= p * total)),
        ...MIN_PS.map(keptFrom),
        ...EPSILONS.map((epsilon) => keptFrom(epsilon * total)),
      ],
      chances: [...masses.subarray(0, TOP_CHANCES)].map((mass) => mass / total),
    };
  });
  return { counts: each.flatMap(({ counts }) => counts), chances: each.flatMap(({ chances }) => chances) };
}

/**
 * @typedef {{ place: number, live: number, played: number }} Pair Place 0 follows the prompt.
 * @param {import("nextword").Model} model
 * @param {import("nextword").Model} recording
 * @param {string} prompt
 * @param {number} [places]
 * @returns {Promise<{ counts: Pair[], chances: Pair[] }>}
 */
export async function compareAlong(model, recording, prompt, places = Infinity) {
  const sessions = [await model.createSession(prompt), await recording.createSession(prompt)];
  /** @type {{ counts: Pair[], chances: Pair[] }} */
  const pairs = { counts: [], chances: [] };
  for (let place = 0; place < places; place++) {
    const [live, played] = await Promise.all(sessions.map(async (each) => figuresOf(await each.logits())));
    for (const kind of /** @type {const} */ (["counts", "chances"])) {
      pairs[kind].push(...live[kind].map((value, i) => ({ place, live: value, played: played[kind][i] })));
    }
    const [step, replayed] = await Promise.all(sessions.map((each) => each.step({ temperature: 0 })));
    if (step.id !== replayed.id) throw new Error(`The greedy texts differ at token ${place}.`);
    if (replayed.finishReason) break;
  }
  for (const session of sessions) session.dispose();
  return pairs;
}

/**
 * @param {Pair} pair
 * @returns {number}
 */
export function errorOf({ live, played }) {
  return Math.abs(played / live - 1);
}

/**
 * @param {string} name
 * @param {Pair[]} pairs
 * @param {number} bound
 */
function report(name, pairs, bound) {
  const over = pairs
    .filter((pair) => errorOf(pair) > bound)
    .map(({ live, played }) => `${played} for ${live}`);
  const worst = (100 * Math.max(...pairs.map(errorOf))).toFixed(3);
  console.log(
    `${name}: ${pairs.length}, off by ${worst}% at most; over ${100 * bound}%: ${over.join(", ") || "none"}`,
  );
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  const [recording, model] = await Promise.all(
    process.argv.slice(2, 4).map((path) => load(path, { threads: 1 })),
  );
  const all = [];
  for (const prompt of recording.info.recording?.prompts ?? [])
    all.push(await compareAlong(model, recording, prompt));
  for (const [where, atPrompt] of /** @type {const} */ ([
    ["after a prompt", true],
    ["further on", false],
  ])) {
    /** @param {Pair} pair */
    const isThere = ({ place }) => (place === 0) === atPrompt;
    report(
      `Kept counts ${where}`,
      all.flatMap(({ counts }) => counts.filter(isThere)),
      0.02,
    );
    report(
      `Top chances ${where}`,
      all.flatMap(({ chances }) => chances.filter(isThere)),
      0.01,
    );
  }
  model.dispose();
  recording.dispose();
}
