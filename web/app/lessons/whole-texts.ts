import type { Lesson } from "./lesson.ts";

/** Lessons on what the choices add up to. */
export const WHOLE_TEXTS: Lesson[] = [
  {
    title: "Greedy goes in circles",
    text: "Always taking the top token sounds safe. But a phrase that has appeared once is likelier to appear again, and each repeat makes the next likelier still. Look at the bars under Greedy once its text starts to loop.",
    figure: "compare",
    settings: { prompt: "The dog barked and the", maxTokens: 60 },
    toyLimit: "The toy table loops too, but it has no memory, so its bars do not climb as a real model’s do.",
    tries: [
      {
        label: "Penalise repeats",
        settings: { frequencyPenalty: 1 },
        notice: "Each use of a token lowers its score, until another one wins and the circle breaks.",
      },
      {
        label: "Sample cautiously",
        settings: { temperature: 0.1 },
        notice:
          "Chance breaks loops too, but only if there is enough of it. Raise the temperature until Sampling gets out.",
      },
    ],
  },
  {
    title: "Beam search finds likelier text",
    text: "The best first token need not start the best text. Beam search keeps several texts going and compares their total chance. That suits translation, where one answer is wanted. In free writing, the likeliest text is a dull one.",
    figure: "beams",
    settings: { prompt: "The dog slept on the", beams: 1 },
    tries: [
      {
        label: "Three beams",
        settings: { beams: 3 },
        notice: "A token that starts behind now has room to overtake.",
      },
      {
        label: "Six beams, further",
        settings: { beams: 6, depth: 12 },
        notice:
          "Twice the work at every step, and the winner is still the most predictable text. Width is no cure for loops, since a repeat is very likely text.",
      },
    ],
  },
  {
    title: "People are not predictable",
    text: "We write to say something that the reader does not yet know, so we often pass over the likeliest word. Score a story, or write your own, and compare the bars: greedy’s stay far higher, while a person’s keep dropping to almost nothing.",
    figure: "compare",
    settings: { maxTokens: 20 },
    toyLimit: "The toy table can score only its own few words. A real model scores anything you write.",
    tries: [
      {
        label: "Score a less obvious story",
        settings: {
          continuation: "lap of an old sailor, but nobody noticed. Then it watched television until spring.",
        },
        notice: "It reads well, yet the model finds it far less likely than greedy’s text.",
      },
    ],
  },
  {
    title: "One run proves little",
    text: "A sampled text is one throw of the dice. A setting that fails one time in four looks fine on most first tries. Press “Run 8 times” below with each setting, and count the texts that you would accept.",
    figure: "compare",
    settings: { prompt: "The dog barked and the", maxTokens: 40 },
    tries: [
      {
        label: "Temperature 0.3",
        settings: { temperature: 0.3 },
        notice: "Run it 8 times. How many of the texts loop?",
      },
      {
        label: "Temperature 1.3",
        settings: { temperature: 1.3 },
        notice: "Run it 8 times. How many still make sense?",
      },
    ],
  },
  {
    title: "Match the method to the task",
    text: "Where there is one right answer, chance can only lead away from it, so take the top token. Where many answers are good, the top token gives the same one every time, so sample.",
    figure: "stages",
    settings: { prompt: "One plus one is two. Two plus two is" },
    tries: [
      {
        label: "A sum, greedy",
        settings: { temperature: 0 },
        notice:
          "The model’s best guess, every time. With sampling, the rest of the line was mostly wrong answers.",
      },
      {
        label: "A story, sampled",
        settings: { prompt: "The cat sat on the", topP: 0.9 },
        notice: "Here the runners-up are not errors. They are other stories.",
      },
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
