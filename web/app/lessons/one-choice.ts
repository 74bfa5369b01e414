import type { Lesson } from "./lesson.ts";

const PEAKED = "Once upon a";
const FLAT = "The die came up";

/** Lessons on how a single token is chosen. */
export const ONE_CHOICE: Lesson[] = [
  {
    title: "A list, then a choice",
    text: "A model does not produce a word. It produces a list: a chance for every token that it knows, however odd. Picking one from the list is a separate step, and both steps repeat for each token of the text.",
    figure: "stages",
    settings: { seed: 1 },
    toyLimit: "The toy table lists eight words here. A real model lists tens of thousands, and none at zero.",
    tries: [
      {
        label: "Draw another number",
        settings: { seed: 2 },
        notice:
          "The list stayed as it was, and only the random number moved. Now drag the marker to the far right, where the unlikely tokens are.",
      },
      {
        label: "Change the prompt",
        settings: { prompt: "The cat sat on the mat" },
        notice: "One more word in the text, and the model makes a whole new list.",
      },
    ],
  },
  {
    title: "Settings leave the model alone",
    text: "Temperature, top-k and top-p act after the model has finished. They change none of its weights, and it never learns of them. Keep an eye on the numbers in the first stage, Scores. Its bars only zoom, to share a scale with the others.",
    figure: "stages",
    settings: {},
    tries: [
      {
        label: "Be cautious",
        settings: { temperature: 0.4, topK: 3 },
        notice: "Three tokens are left to choose from, and the numbers under Scores are the same.",
      },
      {
        label: "Be reckless",
        settings: { temperature: 2.5 },
        notice:
          "Nearly anything can be drawn now, and the scores are still the same. The model did not even run again.",
      },
    ],
  },
  {
    title: "Temperature adds no knowledge",
    text: "Temperature divides every score by one number. Below 1 the leaders pull ahead, and above 1 the field evens out. The ranking never changes, so a hot model has no new ideas: it takes its own bad ones more often.",
    figure: "compare",
    settings: { maxTokens: 30 },
    toyLimit: "The toy table holds only words that fit, so its text cannot fall apart. A real model’s does.",
    tries: [
      {
        label: "Cool to 0.2",
        settings: { temperature: 0.2 },
        notice: "Sampling now writes much as greedy does.",
      },
      {
        label: "Heat to 3",
        settings: { temperature: 3 },
        notice: "The bars under Sampling sink: it is writing tokens that the model itself finds unlikely.",
      },
    ],
  },
  {
    title: "Trim the tail to fit",
    text: "Each bad token is unlikely, but a real model has thousands, and together they are a risk at every step. So samplers trim the list. Top-k keeps a fixed number of tokens. Top-p keeps as many as it takes to reach a total chance. Here are two made-up lists, one peaked and one flat.",
    figure: "stages",
    settings: { prompt: PEAKED },
    table: {
      [PEAKED]: { " time": 825, " midnight": 112, " star": 41, " mattress": 15, " fridge": 5, " the": 2 },
      [FLAT]: { " six": 231, " one": 189, " three": 171, " four": 155, " five": 140, " two": 114 },
    },
    tries: [
      {
        label: "Top-k 4, peaked",
        settings: { topK: 4 },
        notice: "Too little is cut: “mattress” can still be drawn.",
      },
      {
        label: "Top-k 4, flat",
        settings: { prompt: FLAT, topK: 4 },
        notice: "Too much is cut: two good answers, with a quarter of the chance, are gone.",
      },
      {
        label: "Top-p 0.9, peaked",
        settings: { topP: 0.9 },
        notice: "Two tokens reach 90%, so two are kept.",
      },
      {
        label: "Top-p 0.9, flat",
        settings: { prompt: FLAT, topP: 0.9 },
        notice: "The same setting keeps all six. Top-p follows the shape of the list.",
      },
    ],
  },
  {
    title: "Order matters",
    text: "Top-p counts chances, and temperature changes chances. So the same two settings keep different tokens depending on which runs first, and libraries disagree about that. Watch Kept under Trim.",
    figure: "stages",
    settings: { topP: 0.9 },
    tries: [
      {
        label: "Cool first",
        settings: { temperature: 0.5 },
        notice: "The leaders grow before the trim, so fewer tokens reach 90%.",
      },
      {
        label: "Heat first",
        settings: { temperature: 2 },
        notice: "The list flattens before the trim, so it takes more tokens to reach 90%.",
      },
      {
        label: "Trim first",
        settings: { temperature: 2, order: "temperature-last" },
        notice: "The trim now sees the model’s own chances. Move the temperature: Kept stays the same.",
      },
    ],
  },
];
