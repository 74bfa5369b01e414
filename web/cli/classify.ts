import { type Command, usageError } from "./command.ts";
import { answerLines, LINES_HELP, readExamples } from "./lines.ts";
import { LOAD_FLAGS, SOURCE_HELP } from "./model-flags.ts";

export const classify: Command = {
  usage: "[FILE] --label A --label B [options]",
  summary: `Label each line of a file.\n\n${LINES_HELP}\n${SOURCE_HELP}`,
  maxPositionals: 1,
  flags: {
    label: { value: "NAME[=DESCRIPTION]", short: "l", repeats: true, help: "A label to choose from" },
    examples: { value: "FILE", help: 'A JSON list of { "text", "label" }' },
    ...LOAD_FLAGS,
  },

  async run(args, signal): Promise<void> {
    const given = (args.list("label") ?? []).map((label) => label.split(/=(.*)/s));
    const labels = Object.fromEntries(given.map(([name, description = ""]) => [name, description]));
    if (Object.keys(labels).length < 2)
      throw usageError("Give two labels or more, each with its own --label.");
    if (Object.keys(labels).length < given.length) throw usageError("A label is given twice.");
    const examples = await readExamples<{ text: string; label: string }>(args, signal);
    await answerLines(
      args,
      signal,
      async (model, text) => (await model.classify(text, labels, { examples, signal }))[0],
    );
  },
};
