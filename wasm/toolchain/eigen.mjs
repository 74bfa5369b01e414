// Eigen's headers. Debian's 3.4.0 holds x86 assembly that Emscripten cannot compile.
// They come from conda-forge, or else from GitLab, a route that has not been run.
import { join } from "node:path";
import { cached, isCached } from "./cache.mjs";
import { canUseConda, condaEnvironment } from "./conda.mjs";
import { runQuietly } from "./system.mjs";

const EIGEN_VERSION = "5.0.1";
const EIGEN_REPOSITORY = "https://gitlab.com/libeigen/eigen";
const CONDA_NAME = `eigen-${EIGEN_VERSION}`;
const CLONE_NAME = `eigen-source-${EIGEN_VERSION}`;

/** What its licence asks of a compiled copy. */
export const EIGEN_NOTICE = `The modules in calibration/ hold Eigen ${EIGEN_VERSION}, unchanged, under the Mozilla Public License 2.0
(https://mozilla.org/MPL/2.0/). Its source code is at ${EIGEN_REPOSITORY}.`;

/** @returns {Promise<string>} The folder that holds Eigen/. */
export async function eigenHeaders() {
  if (canUseConda(CONDA_NAME) && !isCached(CLONE_NAME)) {
    try {
      return join(await condaEnvironment(CONDA_NAME, [`eigen=${EIGEN_VERSION}`]), "include/eigen3");
    } catch (error) {
      console.warn(`conda-forge's Eigen is not to be had, so trying upstream. ${error}`);
    }
  }
  return cached(CLONE_NAME, async (folder) => {
    await runQuietly("git", ["clone", "--depth=1", `--branch=${EIGEN_VERSION}`, EIGEN_REPOSITORY, folder]);
  });
}
