import { NextwordError } from "../lib/errors.ts";
import { type Command, usageError } from "./command.ts";
import { readSchema } from "./constraint-flags.ts";
import { answerLines, LINES_HELP, readExamples } from "./lines.ts";
import { LOAD_FLAGS, SOURCE_HELP } from "./model-flags.ts";

export const extract: Command = {
  usage: "[FILE] --json-schema FILE|JSON [options]",
  summary: `Fill a JSON schema from each line of a file.\n\n${LINES_HELP}\n${SOURCE_HELP}`,
  maxPositionals: 1,
  flags: {
    "json-schema": { value: "FILE|JSON", help: "The fields to find" },
    instructions: { value: "TEXT", help: "What the schema's descriptions do not say" },
    examples: { value: "FILE", help: 'A JSON list of { "text", "value" }' },
    ...LOAD_FLAGS,
  },

  async run(args, signal): Promise<void> {
    const given = args.text("json-schema");
    if (given === undefined) throw usageError("Give the fields to find with --json-schema.");
    const schema = (await readSchema(given, signal)) as object;
    const examples = await readExamples<{ text: string; value: unknown }>(args, signal);
    const options = { examples, instructions: args.text("instructions"), signal };
    await answerLines(args, signal, async (model, text) => {
      const { value, finishReason } = await model.extract(text, schema, options);
      if (finishReason === "eos") return { value };
      throw new NextwordError("context-full", "The text leaves no room in the context for the whole value.");
    });
  },
};
