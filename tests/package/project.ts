// Projects outside the checkout that install the package, as its users do.
import { cp, mkdtemp, readdir, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { outputOf, runQuietly } from "../../wasm/toolchain/system.mjs";
import { FIXTURES, ROOT } from "../support/paths.ts";

export const MODEL = join(FIXTURES, "models/llama/model-f32.gguf");

const reference = JSON.parse(await readFile(join(FIXTURES, "models/llama/expected.json"), "utf8"));

/** What `program` must report: the greedy tokens that `transformers` gives. */
export const EXPECTED_IDS: number[] = reference.greedy.ids;

/** A user's program. It hands the tokens and its number of threads to `report`. */
export function program(model: string, report: string): string {
  return `import { load } from "nextword";
    async function main() {
      const model = await load(${JSON.stringify(model)}, { precision: "f32", threads: 2 });
      const { steps } = await model.generate(${JSON.stringify(reference.prompt)}, { temperature: 0, maxTokens: ${EXPECTED_IDS.length} });
      model.dispose();
      return { ids: steps.map((step) => step.id), threads: model.info.threads };
    }
    main().catch((error) => ({ error: String(error) })).then((result) => { ${report}(JSON.stringify(result)); });`;
}

export async function emptyProject(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "nextword-project-"));
  await writeFile(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  return folder;
}

export function install(project: string, specifier: string): Promise<void> {
  return runQuietly("npm", ["install", "--no-audit", "--no-fund", specifier], { cwd: project });
}

/** Packs a copy without scripts, since `prepare` would rebuild dist/ under the other tests. */
export async function pack(folder: string): Promise<string> {
  const manifest = JSON.parse(await readFile(join(ROOT, "package.json"), "utf8"));
  for (const name of manifest.files) await cp(join(ROOT, name), join(folder, name), { recursive: true });
  await writeFile(join(folder, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  await runQuietly("npm", ["pack"], { cwd: folder });
  return join(folder, (await readdir(folder)).filter((file) => file.endsWith(".tgz"))[0]);
}

/** What the program reports in Node, which must then exit by itself. */
export async function runInNode(project: string): Promise<unknown> {
  await writeFile(join(project, "main.mjs"), program(MODEL, "console.log"));
  return JSON.parse(
    outputOf(process.execPath, ["main.mjs"], {
      cwd: project,
      timeout: 60_000,
      stdio: ["ignore", "pipe", "inherit"],
    }),
  );
}
