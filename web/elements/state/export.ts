import { textOf } from "../format.ts";
import { constraintOptions } from "./constraint.ts";
import type { Run } from "./run.ts";
import { samplingOptions } from "./settings.ts";

/** The run in the file format that docs/embedding.md describes. */
export function runAsJson({ context, settings, steps, branches }: Run): string {
  const { name, source, model } = context.models.current;
  const eosIds = model?.info.eosIds ?? [];
  const file = {
    format: "nextword-run",
    version: 1,
    model: {
      name,
      source: typeof source === "string" ? source : undefined,
      fingerprint: model?.info.fingerprint,
    },
    prompt: settings.prompt,
    options: { ...samplingOptions(settings), ...constraintOptions(settings) },
    text: textOf(steps.filter(({ id }) => !eosIds.includes(id))),
    tokens: steps.map(({ id, text, logprob, rank }) => ({ id, text, logprob, rank })),
    branches: branches.map((path) => path.map(({ id }) => id)),
  };
  return `${JSON.stringify(file, null, 2)}\n`;
}

/** A program that generates with the run's model, prompt and settings. */
export function runAsCode({ context, settings }: Run): string {
  const { name, source, isTable } = context.models.current;
  const options = Object.entries({
    ...samplingOptions(settings),
    ...constraintOptions(settings),
    maxTokens: settings.maxTokens,
  });
  return [
    'import { load } from "nextword";',
    "",
    `const model = await load(${JSON.stringify(isTable || typeof source === "string" ? source : name)});`,
    `const result = await model.generate(${JSON.stringify(settings.prompt)}, {`,
    ...options.map(([key, value]) => `  ${key}: ${JSON.stringify(value)},`),
    "});",
    "console.log(result.text);",
    "model.dispose();",
    "",
  ].join("\n");
}
