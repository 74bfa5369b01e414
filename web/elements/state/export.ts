import { textOf } from "../format.ts";
import { constraintOptions } from "./constraint.ts";
import type { Run } from "./run.ts";
import { idsOf } from "./script.ts";
import { samplingOptions } from "./settings.ts";

/**
 * The file of "Save as JSON", which web/app/explore/saved-run.ts reads. `options` are those at the time of saving,
 * as `generate` takes them. Each token's figures are the model's own, before any setting.
 */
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
    branches: branches.map(idsOf),
  };
  return `${JSON.stringify(file, null, 2)}\n`;
}

function literal(options: object): string {
  const lines = Object.entries(options).map(([key, value]) => `  ${key}: ${JSON.stringify(value)},\n`);
  return `{\n${lines.join("")}}`;
}

function generating({ settings }: Run, maxTokens: number): string[] {
  const options = { ...samplingOptions(settings), ...constraintOptions(settings), maxTokens };
  return [
    `const result = await model.generate(${JSON.stringify(settings.prompt)}, ${literal(options)});`,
    "console.log(result.text);",
  ];
}

function stepping({ settings, steps, redrawable }: Run): string[] {
  const constraining = constraintOptions(settings);
  const opening = [
    JSON.stringify(settings.prompt),
    ...(constraining.constraint ? [literal(constraining)] : []),
  ];
  const given = idsOf(steps.slice(0, steps.length - redrawable));
  const appending = [
    "// These tokens were picked by hand, or drawn earlier with settings that may have differed.",
    `await session.append([${given.join(", ")}]);`,
  ];
  return [
    `const session = await model.createSession(${opening.join(", ")});`,
    "const start = session.tokens.length;",
    ...(given.length > 0 ? appending : []),
    `const options = ${literal(samplingOptions(settings))};`,
    `const draws = ${redrawable}; // Raise this to go on.`,
    "for (let count = 0; count < draws; count++) await session.step(options);",
    "const written = session.tokens.slice(start).map((token) => token.bytes);",
    "console.log(await new Blob(written).text());",
  ];
}

function writing(run: Run): string[] {
  const { context, settings, steps, redrawable } = run;
  if (steps.length === 0) return generating(run, settings.maxTokens);
  if (redrawable < steps.length) return stepping(run);
  const ends = context.models.model?.info.eosIds.includes(steps[steps.length - 1].id);
  if (ends) return generating(run, steps.length + settings.maxTokens);
  // generate() would steer a constrained text to a close within `maxTokens`.
  return constraintOptions(settings).constraint ? stepping(run) : generating(run, steps.length);
}

/** A program that prints the run's text, or with none yet what Generate would write. */
export function runAsCode(run: Run): string {
  const { name, source, isTable } = run.context.models.current;
  return [
    'import { load } from "nextword";',
    "",
    `const model = await load(${JSON.stringify(isTable || typeof source === "string" ? source : name)});`,
    ...writing(run),
    "model.dispose();",
    "",
  ].join("\n");
}
