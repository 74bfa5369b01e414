import { cacheFolder } from "../lib/cache/disk-storage.ts";
import { cache as models } from "../lib/cache/index.ts";
import { type Arguments, type Command, table, usageError } from "./command.ts";
import { sourceOf } from "./model-flags.ts";
import { megabytes, printable } from "./terminal.ts";

const SHOWN_CHARACTERS = 60;

export const cache: Command = {
  usage: "[list | prompts | delete KEY | clear | path]",
  summary: `List or delete downloaded models and stored prompts.

delete takes a key from list or prompts, or a source. A model's prompts go with it.
A name from the catalog is listed apart from its plain hf:owner/name, and their shared copy goes with the last.
delete and clear also remove unfinished downloads.
Set NEXTWORD_MODEL_CACHE to move the folder.`,
  maxPositionals: 2,
  flags: { json: { help: "List as JSON" } },

  async run(args: Arguments): Promise<void> {
    const [action = "list", key] = args.positionals;
    if (action === "delete") return remove(key);
    if (key !== undefined) throw usageError(`Unexpected argument "${key}".`);
    if (action === "list") return list(args.has("json"));
    if (action === "prompts") return listPrompts(args.has("json"));
    if (action === "clear") return models.clear();
    if (action !== "path")
      throw usageError(`Unknown action "${action}". Use list, prompts, delete, clear or path.`);
    console.log(cacheFolder());
  },
};

async function list(asJson: boolean): Promise<void> {
  const entries = await models.list();
  if (asJson) return console.log(JSON.stringify(entries, undefined, 2));
  if (entries.length === 0) console.error(`No models are cached in ${cacheFolder()}.`);
  else process.stdout.write(table(entries.map(({ bytes, key }) => [megabytes(bytes), key])));
  for (const { key, sameAs } of entries) if (sameAs) console.error(`One copy serves ${sameAs} and ${key}`);
  for (const { bytes, key } of await models.unfinished())
    console.error(`An unfinished download takes ${megabytes(bytes)}: ${key}`);
}

async function listPrompts(asJson: boolean): Promise<void> {
  const prompts = await models.prompts();
  if (asJson) return console.log(JSON.stringify(prompts, undefined, 2));
  if (prompts.length === 0) return console.error(`No prompts are stored in ${cacheFolder()}.`);
  const startOf = (text: string): string => printable(text.replace(/\s+/g, " ").slice(0, SHOWN_CHARACTERS));
  const rows = prompts.map(({ bytes, key, tokens, text }) => [
    megabytes(bytes),
    `${key}  ${tokens} tokens: ${startOf(text)}`,
  ]);
  process.stdout.write(table(rows));
}

async function remove(name: string | undefined): Promise<void> {
  if (name === undefined) throw usageError("Name the entry to delete.");
  const all: { key: string; source?: string }[] = [
    ...(await models.list()),
    ...(await models.unfinished()),
    ...(await models.prompts()),
  ];
  const entries = all.filter(({ key, source }) => name === key || sourceOf(name) === source);
  if (entries.length === 0) throw usageError(`"${name}" is not in the cache.`);
  for (const { key } of entries) await models.delete(key);
}
