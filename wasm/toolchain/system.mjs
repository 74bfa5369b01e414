// Running programs, and finding them.
import { spawn, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The checkout's top folder. */
export const root = join(fileURLToPath(import.meta.url), "../../..");

/**
 * Runs a program from the top folder, showing its output. Rejects if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} [options]
 * @returns {Promise<void>}
 */
export function run(program, args, options = {}) {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd: root, stdio: "inherit", ...options });
    let held = "";
    for (const stream of [child.stdout, child.stderr]) stream?.on("data", (data) => (held += data));
    child.on("error", (error) => reject(new Error(`Cannot run ${program}: ${error.message}`)));
    child.on("close", (code, signal) => {
      if (code === 0) resolve();
      else reject(new Error(`${held}${program} failed (${signal ?? `exit code ${code}`}).`));
    });
  });
}

/**
 * Like `run`, but keeps the output back, and puts it in the error if the program fails.
 * @type {typeof run}
 */
export function runQuietly(program, args, options = {}) {
  return run(program, args, { stdio: ["ignore", "pipe", "pipe"], ...options });
}

/**
 * What a program prints, or "" if it is missing or fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} [options]
 * @returns {string}
 */
export function outputOf(program, args, options = {}) {
  const result = spawnSync(program, args, { cwd: root, maxBuffer: 2 ** 28, ...options, encoding: "utf8" });
  return result.status === 0 ? result.stdout.trim() : "";
}

/**
 * The full path of the first of these programs that is on PATH.
 * @param {...string} names
 * @returns {string | undefined}
 */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/**
 * This process's environment, with these folders first on PATH.
 * @param {...string} folders
 * @returns {NodeJS.ProcessEnv}
 */
export function withPath(...folders) {
  return { ...process.env, PATH: [...folders, process.env.PATH].join(delimiter) };
}

/**
 * The path of a program that `npm ci` installs.
 * @param {string} name
 * @returns {string}
 */
export function npmProgram(name) {
  return join(root, "node_modules/.bin", name);
}
