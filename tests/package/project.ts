// Projects outside the checkout that install the package, as its users do.
import { cp, mkdtemp, readdir, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { onTestFinished } from "vitest";
import { outputOf, runQuietly } from "../../wasm/toolchain/system.mjs";
import { ROOT } from "../support/paths.ts";
import { expectedOf, tinyModel } from "../support/tiny-models.ts";

const reference = expectedOf("llama");

/** What `program` must report. The ids are the greedy tokens that `transformers` gives. */
export function expected(threads: number): object {
  return { ids: reference.greedy.ids, chat: "[Hi]", value: [7], threads };
}

/** Writes a checkpoint with a chat template, so that `program` needs every script that loads on demand. */
export async function writeModel(folder: string): Promise<string> {
  await cp(tinyModel("llama"), folder, { recursive: true });
  await writeFile(join(folder, "chat_template.jinja"), "[{{ messages[0].content }}]");
  return folder;
}

/** A user's module. Its `main` gives a report as JSON. `hold` may put the model and the session behind a proxy. */
export function mainModule(model: string, hold = "(value) => value"): string {
  return `import { load } from "nextword";
    async function run(hold) {
      const model = hold(await load(${JSON.stringify(model)}, { precision: "f32", threads: 2 }));
      const { steps } = await model.generate(${JSON.stringify(reference.prompt)}, { temperature: 0, maxTokens: ${reference.greedy.ids.length} });
      const session = hold(await model.createSession(hold([{ role: "user", content: "Hi" }])));
      const chat = await model.detokenize(session.tokens.map((token) => token.id));
      const { value } = await model.generate("A", { constraint: hold({ jsonSchema: { const: [7] } }) });
      session.dispose();
      model.dispose();
      return { ids: steps.map((step) => step.id), chat, value, threads: model.info.threads };
    }
    const main = () => run(${hold}).catch(({ name, code, message }) => ({ name, code, message })).then(JSON.stringify);`;
}

/** A user's program, which hands its report to `report`. */
export function program(model: string, report: string, hold?: string): string {
  return `${mainModule(model, hold)}\nmain().then((result) => { ${report}(result); });`;
}

/** The report that a page shows. */
export async function resultAt(browser: Browser, url: string): Promise<unknown> {
  const tab = await browser.newPage();
  onTestFinished(() => tab.close());
  await tab.goto(url);
  return JSON.parse(await tab.getByText(/^\{/).innerText({ timeout: 100_000 }));
}

export async function emptyProject(parent = tmpdir()): Promise<string> {
  const folder = await mkdtemp(join(parent, "nextword-project-"));
  await writeFile(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  return folder;
}

export function install(project: string, specifier: string): Promise<void> {
  return runQuietly("npm", ["install", "--no-audit", "--no-fund", specifier], { cwd: project });
}

/** Packs a copy without scripts, since `prepare` would rebuild dist/ under the other tests. */
export async function pack(folder: string): Promise<string> {
  const manifest = JSON.parse(await readFile(join(ROOT, "package.json"), "utf8"));
  for (const name of [...manifest.files, "README.md", "LICENSE"])
    await cp(join(ROOT, name), join(folder, name), { recursive: true });
  await writeFile(join(folder, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  await runQuietly("npm", ["pack"], { cwd: folder });
  return join(folder, (await readdir(folder)).filter((file) => file.endsWith(".tgz"))[0]);
}

/** What a script reports in Node, which must then exit by itself. */
export function reportOf(script: string): unknown {
  return JSON.parse(
    outputOf(process.execPath, [script], { timeout: 100_000, stdio: ["ignore", "pipe", "inherit"] }),
  );
}

export async function runInNode(project: string): Promise<unknown> {
  await writeFile(
    join(project, "main.mjs"),
    program(await writeModel(join(project, "model")), "console.log"),
  );
  return reportOf(join(project, "main.mjs"));
}
