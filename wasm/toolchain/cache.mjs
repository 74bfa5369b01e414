// The per-user cache of tools, which every checkout shares.
import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const cacheFolder = resolve(
  process.env.NEXTWORD_DEV_CACHE ||
    join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "nextword-dev"),
);

/**
 * Whether `cached(name, …)` would return at once.
 * @param {string} name
 * @returns {boolean}
 */
export function isCached(name) {
  return existsSync(join(cacheFolder, name, ".complete"));
}

/**
 * The cache's folder of this name. The first time, `install` creates and fills it. Conda
 * environments cannot be moved, so it is filled in place, and marked when it is complete.
 * @param {string} name
 * @param {(folder: string) => Promise<void>} install
 * @returns {Promise<string>}
 */
export async function cached(name, install) {
  const folder = join(cacheFolder, name);
  if (isCached(name)) return folder;
  await withLock(`${folder}.lock`, async () => {
    if (isCached(name)) return;
    console.log(`Installing ${name} in ${cacheFolder}`);
    await rm(folder, { recursive: true, force: true });
    await install(folder);
    await writeFile(join(folder, ".complete"), "");
  });
  return folder;
}

/**
 * Does `work` while no other process holds the lock. A dead process's lock is taken over.
 * @param {string} lock
 * @param {() => Promise<void>} work
 */
async function withLock(lock, work) {
  await mkdir(cacheFolder, { recursive: true });
  while (!(await tryLock(lock))) await sleep(500);
  try {
    await work();
  } finally {
    await rm(lock, { force: true });
  }
}

/** @param {string} lock */
async function tryLock(lock) {
  try {
    await writeFile(lock, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EEXIST") throw error;
    const holder = Number(await readFile(lock, "utf8").catch(() => ""));
    if (holder && !isRunning(holder)) await rm(lock, { force: true });
    return false;
  }
}

/** @param {number} pid */
function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === "EPERM";
  }
}
