/** What each stage is called and what it did, in words that come from its figures. */
import { formatChance, formatCount, plural } from "../format.ts";
import { NUMBERS, type NumberKey, type Settings } from "../state/settings.ts";
import { type Card, type CardKind, massCut } from "../state/stage-cards.ts";

export const STAGE_TITLES: Record<CardKind, string> = {
  scores: "Scores",
  constraint: "Constraint",
  penalties: "Penalties",
  temperature: "Temperature",
  trim: "Trim",
  choose: "Choose",
};

function constraintSentence({ result, stages }: Card): string {
  const cut = formatChance(massCut(stages));
  return `The constraint allows ${plural(result.kept, "token")} here, and cuts ${cut} of the model’s chance.`;
}

function temperatureSentence(temperature: number): string {
  if (temperature === 0) return "At 0, the top token takes all the chance.";
  if (temperature === 1) return "Every score is divided by the temperature. At 1, nothing changes.";
  const effect = temperature < 1 ? "pulls the leaders ahead" : "evens out the field";
  return `Every score is divided by ${temperature}, which ${effect}.`;
}

function trimSentence({ stages, rows, tail }: Card, { topK, topP, topNSigma }: Settings): string {
  const [first] = stages;
  if (!first)
    return "Top-k keeps the k likeliest tokens, and top-p the fewest that add up to p. Both are off.";
  const kept = plural(first.kept, "token");
  if (stages.length === 1 && first.name === "topP") {
    return `Top-p keeps the fewest tokens that add up to ${Number((topP * 100).toFixed(4))}%. Here that takes ${kept}.`;
  }
  if (stages.length === 1 && first.name === "topNSigma") {
    return `Top-nσ keeps the scores within ${plural(topNSigma, "standard deviation")} of the top one: ${kept}.`;
  }
  if (stages.length === 1 && first.name === "topK") {
    const rest =
      tail.kept < tail.count || rows.some((row) => !row.kept)
        ? "and cuts the rest"
        : "which here is all of them";
    return `Top-k keeps the ${topK === 1 ? "likeliest token" : `${formatCount(topK)} likeliest tokens`}, ${rest}.`;
  }
  const parts = stages.map(
    (stage) =>
      `${NUMBERS[stage.name as NumberKey].label} keeps ${formatCount(stage.kept)} and cuts ${formatChance(massCut([stage]))}.`,
  );
  return parts.join(" ");
}

/** `settings` are those that the card was made with. */
export function stageSentence(card: Card, settings: Settings): string {
  switch (card.kind) {
    case "scores":
      return "The model gives every token a score, its logit. Softmax turns scores into chances.";
    case "constraint":
      return constraintSentence(card);
    case "penalties":
      return "Tokens that would repeat the text lose some of their score, or all of it.";
    case "temperature":
      return temperatureSentence(settings.temperature);
    case "trim":
      return trimSentence(card, settings);
    case "choose":
      return card.result.kept === 1
        ? "Only one token is left, so it is chosen."
        : `The ${formatCount(card.result.kept)} tokens left share the whole chance, and one of them is drawn.`;
  }
}
