// Updates a site's folder, so that at any moment it holds a site that works, and all of its owner's edits.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join, resolve, sep } from "node:path";
import { versionFault } from "../shared/format-version.ts";
import { usageError } from "./command.ts";
import { Output } from "./output.ts";
import { readJsonFile } from "./read-text.ts";

/** Lists what the command wrote, so that a later run replaces those files and touches no others. */
const RECORD = ".nextword-site.json";
/** What the page loads, which an owner has no reason to edit. */
const PROGRAM_FILE = /^(assets|nextword|models)\/|^(service-worker\.js|site\.json)$/;
/** The lines that the bundler adds to a page. They differ from build to build. */
const BUNDLER_LINE = /^ *<(script|link) [^<>]*crossorigin \w+="\.\/assets\/[^"]+">(<\/script>)?\r?\n/gm;

interface SiteRecord {
  files: string[];
  /** What each file may hold if nobody has edited it. Models have none, and the first releases wrote none. */
  hashes: Record<string, string[] | undefined>;
}

export class SiteFolder implements Disposable {
  readonly #folder: string;
  readonly #output: Output;
  #earlier: SiteRecord = { files: [], hashes: {} };

  private constructor(folder: string, output: Output) {
    this.#folder = folder;
    this.#output = output;
  }

  /** Throws if writing the `planned` files would overwrite one that no earlier run wrote. */
  static async open(folder: string, planned: readonly string[]): Promise<SiteFolder> {
    mkdirSync(folder, { recursive: true });
    const site = new SiteFolder(folder, await Output.open(join(folder, RECORD), { label: folder }));
    try {
      if (site.#has(RECORD)) site.#earlier = await readRecord(join(folder, RECORD));
      const foreign = planned.find((file) => site.#has(file) && !site.#earlier.files.includes(file));
      if (!foreign) return site;
      throw usageError(`${join(folder, foreign)} would be overwritten. Move it, or choose another folder.`);
    } catch (error) {
      site[Symbol.dispose]();
      throw error;
    }
  }

  /** `models` maps paths in the site to staged files. Returns the edited files, which stay as they are. */
  update(contents: ReadonlyMap<string, Buffer>, models: ReadonlyMap<string, string>): string[] {
    const edited = this.#earlier.files.filter((file) => this.#isEdited(file, contents.get(file)));
    const settings = contents.get("site.json");
    // Keeping it would ignore this run's flags, and it might name a model that is gone.
    if (edited.includes("site.json") && settings && !this.#wrote("site.json", settings)) {
      throw usageError(
        `${this.#path("site.json")} has been edited, and this run would change it. Move it away, run the command again, and carry your edits over.`,
      );
    }
    const written = [...contents].filter(([file]) => !edited.includes(file));
    const files = [...new Set([...models.keys(), ...contents.keys(), ...this.#neededBy(edited)])];
    const hashes: SiteRecord["hashes"] = {};
    for (const file of files) hashes[file] = this.#earlier.hashes[file];
    for (const [file, content] of written) hashes[file] = [hashOf(content)];

    // This record comes first and covers the old files and the new, so that a run that is cut short can be repeated.
    const either = { ...this.#earlier.hashes };
    for (const [file, content] of written) either[file] = [content, this.#read(file) ?? content].map(hashOf);
    this.#stageRecord({ files: [...new Set([...this.#earlier.files, ...files])], hashes: either });
    for (const [file, staged] of models) this.#output.adopt(staged, this.#path(file));
    for (const [file, content] of written.sort(([a], [b]) => turnOf(a) - turnOf(b)))
      if (!this.#read(file)?.equals(content)) this.#output.stage(this.#path(file), content);
    if (!this.#has(".nojekyll")) this.#output.stage(this.#path(".nojekyll"), "");
    this.#output.commit();

    for (const file of this.#earlier.files)
      if (!files.includes(file) && !edited.includes(file)) rmSync(this.#path(file), { force: true });
    this.#stageRecord({ files, hashes });
    this.#output.commit();
    return edited;
  }

  [Symbol.dispose](): void {
    this.#output[Symbol.dispose]();
  }

  #isEdited(file: string, next: Buffer | undefined): boolean {
    const isKnown = this.#earlier.hashes[file] !== undefined;
    const content = isKnown || !PROGRAM_FILE.test(file) ? this.#read(file) : undefined;
    if (!content || next?.equals(content)) return false;
    if (isKnown) return !this.#wrote(file, content);
    const ownPart = (page?: Buffer): string | undefined => page?.toString("latin1").replace(BUNDLER_LINE, "");
    return ownPart(content) !== ownPart(next);
  }

  #wrote(file: string, content: Buffer): boolean {
    return this.#earlier.hashes[file]?.includes(hashOf(content)) ?? false;
  }

  /** An edited page goes on naming the scripts of the release that wrote it, and those name more. */
  #neededBy(edited: readonly string[]): string[] {
    const assets = this.#earlier.files.filter((file) => file.startsWith("assets/"));
    const needed = new Set(edited);
    for (const file of needed) {
      const content = this.#read(file);
      for (const asset of assets) if (content?.includes(basename(asset))) needed.add(asset);
    }
    return assets.filter((asset) => needed.has(asset));
  }

  #stageRecord(record: SiteRecord): void {
    this.#output.stage(this.#path(RECORD), jsonFile({ version: 1, ...record }));
  }

  #read(file: string): Buffer | undefined {
    return this.#has(file) ? readFileSync(this.#path(file)) : undefined;
  }

  #has(file: string): boolean {
    return existsSync(this.#path(file));
  }

  #path(file: string): string {
    return join(this.#folder, file);
  }
}

export function jsonFile(value: object): Buffer {
  return Buffer.from(`${JSON.stringify(value, undefined, 2)}\n`);
}

/** A file goes in only after those that it names. */
function turnOf(file: string): number {
  return [/^assets\//, /^(?!.*\.html$|service-worker\.js$)/, /\.html$/, /^/].findIndex((kind) =>
    kind.test(file),
  );
}

/** Git on Windows changes line ends, which is no edit. */
function hashOf(content: Buffer): string {
  const text = content.toString("latin1").replaceAll("\r\n", "\n");
  return createHash("sha256").update(text, "latin1").digest("hex").slice(0, 16);
}

async function readRecord(path: string): Promise<SiteRecord> {
  const { version, files, hashes } = ((await readJsonFile(path)) ?? {}) as Record<string, unknown>;
  const isList = Array.isArray(files) && files.every((file) => typeof file === "string");
  const fault = versionFault(version, 1) ?? (isList ? undefined : "it has no list of files");
  if (fault || !isList) throw usageError(`Cannot read ${path}: ${fault}.`);
  const folder = resolve(path, "..") + sep;
  return {
    files: files.filter((file) => resolve(folder, file).startsWith(folder)),
    hashes: Object.fromEntries(Object.entries(hashes ?? {}).filter(([, each]) => Array.isArray(each))),
  };
}
