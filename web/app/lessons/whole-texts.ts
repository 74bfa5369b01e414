import { formatChance, formatOdds, plural } from "../../elements/format.ts";
import { REPEATS, typicalChance } from "../../elements/state/comparison.ts";
import { countLooping } from "../../elements/state/loops.ts";
import { keysOn, PENALTIES } from "../../elements/state/settings.ts";
import type { Text } from "../../elements/state/setup.ts";
import type { Lesson } from "./lesson.ts";

const SUM = "One plus one is two. Two plus two is";
/** Some tokenizers write the space before a digit by itself. */
const RIGHT_SO_FAR = /^ ?(four|4)?$/i;

function looping({ steps }: Text): string {
  const count = countLooping(steps);
  return count > 0
    ? `loops for ${count} of its ${steps.length} tokens`
    : `has no loop in its ${plural(steps.length, "token")}`;
}

/** Lessons on what the choices add up to. */
export const WHOLE_TEXTS: Lesson[] = [
  {
    title: "Greedy goes in circles",
    text: "Always taking the top token sounds safe. But a phrase that has appeared once is likelier to appear again, and each repeat makes the next likelier still. Look at the bars under Greedy once its text starts to loop.",
    figure: "compare",
    settings: { prompt: "The dog barked and the", maxTokens: 60, strategy: "greedy" },
    toyLimit: "The toy table loops too, but it has no memory, so its bars do not climb as a real model’s do.",
    observe({ settings, greedy, sampled }) {
      if (settings.strategy === "sampling") {
        const advice = countLooping(sampled.steps) > 0 ? "Raise the temperature until it gets out." : "";
        return `At temperature ${settings.temperature}, sampling ${looping(sampled)}. ${advice} Greedy ${looping(greedy)}.`;
      }
      if (keysOn(settings, PENALTIES).length === 0) return `Greedy ${looping(greedy)}.`;
      const advice = countLooping(greedy.steps) > 0 ? "Raise the penalty under “More options”." : "";
      return `A repeat now lowers a token’s score, and greedy ${looping(greedy)}. ${advice}`;
    },
    tries: [
      { label: "Penalise repeats", settings: { frequencyPenalty: 1 } },
      { label: "Use DRY", settings: { dry: 0.8 } },
      { label: "Sample cautiously", settings: { temperature: 0.1, strategy: "sampling" } },
    ],
  },
  {
    title: "Beam search finds likelier text",
    text: "The best first token need not start the best text. Beam search keeps several texts going and compares their total chance. That suits translation, where one answer is wanted. In free writing, the likeliest text is a dull one.",
    figure: "beams",
    settings: { prompt: "The dog slept on the", beams: 1 },
    observe({ settings: { beams }, outcome }) {
      if (!outcome) return "";
      const { best, greedy } = outcome;
      if (best.text === greedy.text) {
        return beams === 1
          ? "With one beam, no token that starts behind has room to overtake: this is greedy decoding."
          : `Even with ${beams} beams, nothing overtakes greedy’s text here.`;
      }
      const loop = countLooping(best.steps) > 0 ? "It loops: a repeat is very likely text." : "";
      return `With ${plural(beams, "beam")}, the winner has a chance of ${formatOdds(best.logprob)}, against ${formatOdds(greedy.logprob)} for greedy’s text. ${loop}`;
    },
    tries: [
      { label: "Three beams", settings: { beams: 3 } },
      { label: "Six beams, further", settings: { beams: 6, depth: 12 } },
    ],
  },
  {
    title: "People are not predictable",
    text: "We write to say something that the reader does not yet know, so we often pass over the likeliest word. Score a story, or write your own, and compare its bars with greedy’s. A person’s keep dropping to almost nothing.",
    figure: "compare",
    settings: { maxTokens: 20, strategy: "you" },
    toyLimit: "The toy table can score only its own few words. A real model scores anything you write.",
    observe({ greedy }, { steps }) {
      const typical = `The model typically gave greedy’s tokens ${formatChance(typicalChance(greedy.steps))}`;
      if (steps.length === 0) return `${typical}. Now score a person’s.`;
      const firsts = steps.filter(({ rank }) => rank === 0).length;
      return `${typical}, and this story’s ${formatChance(typicalChance(steps))}. ${firsts} of its ${plural(steps.length, "token")} had the top rank.`;
    },
    tries: [
      {
        label: "Score a less obvious story",
        settings: {
          continuation: "lap of an old sailor, but nobody noticed. Then it watched television until spring.",
        },
      },
    ],
  },
  {
    title: "One run proves little",
    text: "A sampled text is one throw of the dice. A setting that fails one time in four looks fine on most first tries. Press “Run 8 times” below with each setting, and count the texts that you would accept.",
    figure: "compare",
    settings: { prompt: "The dog barked and the", maxTokens: 40 },
    observe({ settings: { temperature }, sampled, repeats }) {
      if (repeats.length === 0 || repeats.some(({ done }) => !done)) {
        return `At temperature ${temperature}, this one sample ${looping(sampled)}. What do ${REPEATS} more do?`;
      }
      const loops = repeats.filter(({ steps }) => countLooping(steps) > 0).length;
      return `At temperature ${temperature}, a loop shows in ${loops} of ${REPEATS} texts. How many of them make sense?`;
    },
    tries: [
      { label: "Temperature 0.3", settings: { temperature: 0.3 } },
      { label: "Temperature 1.3", settings: { temperature: 1.3 } },
    ],
  },
  {
    title: "Match the method to the task",
    text: "Where there is one right answer, take the top token: a draw can only lead away from the model’s best guess. Where many answers are good, the top token gives the same one every time, so sample.",
    figure: "stages",
    settings: { prompt: SUM },
    observe({ settings, trace, top, quote }) {
      const others = 1 - (trace.probabilities[top.id] ?? 0);
      const wrong = settings.prompt === SUM && !RIGHT_SO_FAR.test(top.text);
      const flaw = "Here that guess is wrong, and no setting can mend it.";
      if (others < 1e-6)
        return `The model’s best guess, ${quote(top)}, is now the answer every time. ${wrong ? flaw : ""}`;
      const share = `${formatChance(others)} of the draws give something other than ${quote(top)}`;
      return settings.prompt === SUM
        ? `${share}, the model’s best guess. ${wrong ? flaw : "A sum has no use for that variety."}`
        : `${share}. Here those are not errors. They are other stories.`;
    },
    tries: [
      { label: "A sum, greedy", settings: { temperature: 0 } },
      { label: "A story, sampled", settings: { prompt: "The cat sat on the", topP: 0.9 } },
    ],
  },
  {
    title: "The same bits every time",
    text: "Computers round, so a sum depends on its order: (0.1+0.2)+0.3 differs from 0.1+(0.2+0.3) in the last digit. Most runtimes change that order with the hardware and with how many requests run together, so even greedy text can change. This one always adds in the same order.",
    figure: "batching",
    settings: { maxTokens: 16 },
    toyLimit: "The toy table does no sums. The test means more with a real model.",
    tries: [],
  },
];
