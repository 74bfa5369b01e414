// Programs from conda-forge.
import { cached, isCached } from "./cache.mjs";
import { findProgram, run } from "./system.mjs";

const conda = findProgram("micromamba", "mamba", "conda");

/**
 * Whether this environment exists already or could be made.
 * @param {string} name
 * @returns {boolean}
 */
export function canUseConda(name) {
  return conda !== undefined || isCached(name);
}

/**
 * The folder of a cached environment with these packages.
 * @param {string} name
 * @param {string[]} packages
 * @returns {Promise<string>}
 */
export function condaEnvironment(name, packages) {
  return cached(name, async (folder) => {
    if (!conda) throw new Error(`Installing ${name} needs micromamba, mamba or conda on PATH.`);
    const options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
    await run(conda, ["create", ...options, "--prefix", folder, ...packages]);
  });
}
