import { nameOf } from "../../elements/format.ts";
import type { Offer } from "../../elements/state/shared-model.ts";

/** A config.json has a few thousand bytes. */
const MAX_CONFIG_BYTES = 2 ** 20;

/** Files that the reader has picked or dropped, and the folder that they came in, if that is known. */
export interface PickedFiles {
  files: File[];
  folder?: string;
}

/** A dropped folder stands for the files in it. Call it during the event. */
export async function droppedFiles({ items, files }: DataTransfer): Promise<PickedFiles> {
  const entry =
    files.length === 1 ? [...items].find(({ kind }) => kind === "file")?.webkitGetAsEntry() : null;
  if (!entry?.isDirectory) return { files: [...files] };
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: File[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (batch.length === 0) return { files: found, folder: entry.name };
    for (const inner of batch.filter(({ isFile }) => isFile))
      found.push(
        await new Promise((resolve, reject) => (inner as FileSystemFileEntry).file(resolve, reject)),
      );
  }
}

export async function filesOffer({ files, folder }: PickedFiles): Promise<Offer> {
  const isCheckpoint = files.some(({ name }) => /\.safetensors$/i.test(name));
  const main = files.find(({ name }) => /\.gguf$/i.test(name)) ?? files[0];
  return {
    source: files,
    name: isCheckpoint ? (folder ?? (await checkpointName(files))) : (main?.name ?? "Your files"),
    bytes: files.reduce((sum, { size }) => sum + size, 0),
  };
}

/** All checkpoints have the same file names, so only the config tells one from another. */
async function checkpointName(files: readonly File[]): Promise<string> {
  try {
    const file = files.find(({ name }) => name === "config.json");
    const config = JSON.parse((await file?.slice(0, MAX_CONFIG_BYTES).text()) ?? "");
    return nameOf(config._name_or_path ?? "") || `Your ${config.model_type ?? "own"} checkpoint`;
  } catch {
    // Loading will say what is wrong.
    return "Your checkpoint";
  }
}
