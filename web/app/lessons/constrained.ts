import { formatChance } from "../../elements/format.ts";
import { massCut, ownChance } from "../../elements/state/stage-cards.ts";
import type { Lesson } from "./lesson.ts";

/** Lessons on text that has to fit a form. */
export const CONSTRAINED: Lesson[] = [
  {
    title: "A form can be forced, the truth cannot",
    text: "A program needs a label or valid JSON, not a story. So a constraint cuts every token that could not lead to an allowed text, and the rest, whole words or their first pieces, share the whole chance. The result always fits, and may look sure. But the more that was cut, the less it is what the model would have said.",
    figure: "stages",
    settings: { stage: "constraint" },
    toyLimit:
      "The toy table can write only its own few words. A real model can spell anything that you allow.",
    observe({ trace, top, card, quote }) {
      const constraint = card("constraint");
      const leader = constraint?.result.top.find(({ kept }) => kept);
      if (!constraint || !leader) {
        return `Left alone, the model favours ${quote(top)}, with ${formatChance(top.probability)}.`;
      }
      const cut = massCut(constraint.stages);
      if (cut === 0)
        return "The constraint cuts none of the model’s chance here, so the list stays as it was.";
      const [before, after] = [ownChance(trace, leader) ?? 0, leader.probability].map(formatChance);
      const favourite = leader.id === top.id ? "" : `, its favourite ${quote(top)} included`;
      return `${formatChance(cut)} of the model’s chance is cut${favourite}. That lifts ${quote(leader)} from ${before} to ${after}.`;
    },
    tries: [
      { label: "Likely choices", settings: { constraint: "choices", choices: "mat, floor, sofa" } },
      { label: "Silly choices", settings: { constraint: "choices", choices: "moon, rainbow" } },
      { label: "Starts with r", settings: { constraint: "regex", regex: " r[a-z]+" } },
    ],
  },
];
