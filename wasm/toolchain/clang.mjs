// The native compiler, and the formatters and linters that npm does not have.
import { join } from "node:path";
import { canUseConda, condaEnvironment } from "./conda.mjs";
import { findProgram, withPath } from "./system.mjs";

const VERSION = 22;
const CONDA_NAME = `clang-${VERSION}`;
const PROGRAMS = ["clang++", "ld.lld", "clang-format", "clang-tidy", "ruff", "cmake", "ninja"];

/**
 * An environment in which all of PROGRAMS run. conda-forge comes before PATH, because what a
 * formatter or linter accepts changes with its version.
 * @returns {Promise<NodeJS.ProcessEnv>}
 */
export async function clangEnvironment() {
  if (canUseConda(CONDA_NAME)) {
    const llvm = ["clangxx", "clang-tools", "compiler-rt", "lld", "llvm-tools"].map(
      (name) => `${name}=${VERSION}`,
    );
    const tools = await condaEnvironment(CONDA_NAME, [...llvm, "ruff", "cmake", "ninja", "ccache"]);
    return withPath(join(tools, "bin"));
  }
  const missing = PROGRAMS.filter((program) => !findProgram(program));
  if (missing.length > 0)
    throw new Error(`Install micromamba, mamba or conda, or else: ${missing.join(", ")}.`);
  return process.env;
}
