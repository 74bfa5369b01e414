// Finds or installs Emscripten, with CMake and Ninja. It takes the first of: a 4.0 release on PATH that is no
// older than ours; conda-forge's, if micromamba, mamba or conda is on PATH; and emsdk's, which needs Python
// 3. CMake and Ninja come with conda-forge's, or else from PATH or PyPI.
//
// Only the route through conda-forge has been run, on Debian 12 for x86-64. tests/tools takes the others, and
// those of macOS and Arm, with stand-ins for the programs.
import { join } from "node:path";
import { cached, isCached } from "./cache.mjs";
import { canUseConda, condaEnvironment } from "./conda.mjs";
import { pythonEnvironment } from "./python.mjs";
import { findProgram, outputOf, run, runQuietly, withPath } from "./system.mjs";

const VERSION = "4.0.9";
const CONDA_NAME = `emscripten-${VERSION}`;
const EMSDK_NAME = `emsdk-${VERSION}`;
const OLDEST_CMAKE = "3.24";

/**
 * An environment in which emcmake, cmake and ninja run.
 * @returns {Promise<NodeJS.ProcessEnv>}
 */
export async function emscriptenEnvironment() {
  if (hasSuitableEmcc()) return withBuildTools(process.env);
  if (canUseConda(CONDA_NAME) && !isCached(EMSDK_NAME)) {
    try {
      return await fromConda();
    } catch (error) {
      // conda-forge has no Emscripten for Linux on Arm.
      console.warn(`conda-forge's Emscripten is not to be had, so trying emsdk. ${error}`);
    }
  }
  return withBuildTools(await fromEmsdk());
}

/** Whether PATH has a 4.0 release of Emscripten that is no older than ours. */
function hasSuitableEmcc() {
  const found = outputOf("emcc", ["-dumpversion"]);
  return found.startsWith("4.0.") && isAtLeast(found, VERSION);
}

function hasSuitableCmake() {
  const [found = "0"] = /\d[\d.]+/.exec(outputOf("cmake", ["--version"])) ?? [];
  return isAtLeast(found, OLDEST_CMAKE);
}

/**
 * @param {string} version
 * @param {string} oldest
 */
function isAtLeast(version, oldest) {
  return version.localeCompare(oldest, "en", { numeric: true }) >= 0;
}

async function fromConda() {
  const tools = await condaEnvironment(CONDA_NAME, [`emscripten=${VERSION}`, "cmake", "ninja", "ccache"]);
  // conda-forge pairs this Emscripten with Binaryen 117, which fails every optimised link.
  const binaryen = await condaEnvironment("binaryen-121", ["binaryen=121"]);
  return { ...withPath(join(tools, "bin")), EM_BINARYEN_ROOT: binaryen };
}

async function fromEmsdk() {
  const emsdk = await cached(EMSDK_NAME, async (folder) => {
    const repository = "https://github.com/emscripten-core/emsdk";
    await runQuietly("git", ["clone", "--depth=1", `--branch=${VERSION}`, repository, folder]);
    await run(join(folder, "emsdk"), ["install", VERSION]);
    await runQuietly(join(folder, "emsdk"), ["activate", VERSION]);
  });
  return withPath(join(emsdk, "upstream/emscripten"));
}

/**
 * Adds CMake and Ninja if PATH lacks them.
 * @param {NodeJS.ProcessEnv} env
 */
async function withBuildTools(env) {
  if (hasSuitableCmake() && findProgram("ninja")) return env;
  const tools = await pythonEnvironment("cmake-ninja", ["cmake", "ninja"]);
  return { ...env, PATH: `${join(tools, "bin")}:${env.PATH}` };
}

/**
 * One of Emscripten's own settings, such as NODE_JS or EMSCRIPTEN_ROOT.
 * @param {NodeJS.ProcessEnv} env
 * @param {string} name
 * @returns {string}
 */
export function emscriptenSetting(env, name) {
  const value = outputOf("em-config", [name], { env });
  if (!value) throw new Error(`em-config does not know ${name}.`);
  return value;
}
