// Names for the files that a run keeps only while it lasts. A run that is killed cannot tidy up, so such a name is a
// visible one, and says whose it is: the next run in the folder removes it.
import { createHash, randomUUID } from "node:crypto";
import { readdirSync, rmSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";

const MACHINE = shortHash(hostname());
const OWNED_NAME = /^nextword-unfinished-(\w{8})-(\d+)-\w{8}\.(tmp|lock)$/;
/** Whether a process on another machine still runs cannot be asked, so its files get a day. */
const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;
/** A lock's holder touches it well within this time. */
export const LOCK_LAPSES_AFTER_MS = 60_000;

/** A new path in `folder`, for a file or folder that is not whole yet. */
export function stagingPath(folder: string): string {
  return ownPath(folder, `${randomUUID().slice(0, 8)}.tmp`);
}

export function ownPath(folder: string, ending: string): string {
  return join(folder, `nextword-unfinished-${MACHINE}-${process.pid}-${ending}`);
}

export function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 8);
}

/** Removes what killed runs left in `folder`. Returns the paths of what other runs, and this one, still use. */
export function removeAbandoned(folder: string): string[] {
  const inUse: string[] = [];
  for (const name of attempt(() => readdirSync(folder)) ?? []) {
    const [owned, machine, pid, kind] = OWNED_NAME.exec(name) ?? [];
    if (!owned) continue;
    const path = join(folder, name);
    attempt(() => {
      const age = Date.now() - statSync(path).mtimeMs;
      const hasEnded = machine === MACHINE ? !isRunning(Number(pid)) : age > ABANDONED_AFTER_MS;
      if (hasEnded || (kind === "lock" && age > LOCK_LAPSES_AFTER_MS)) rmSync(path, { recursive: true });
      else inUse.push(path);
    });
  }
  return inUse;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Tidying is no reason to fail: a file may be another user's, or gone already. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
