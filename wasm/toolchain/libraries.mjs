// The source code of Abseil and GoogleTest, from Debian's source packages or else from upstream.
// Only the first route has been run.
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cached } from "./cache.mjs";
import { outputOf, runQuietly } from "./system.mjs";

/** @typedef {{name: string, version: string, repository: string, tag: string}} Library */

/** @type {Library} */
export const ABSEIL = {
  name: "abseil",
  version: "20240722.0",
  repository: "https://github.com/abseil/abseil-cpp",
  tag: "20240722.0",
};

/** @type {Library} */
export const GOOGLETEST = {
  name: "googletest",
  version: "1.16.0",
  repository: "https://github.com/google/googletest",
  tag: "v1.16.0",
};

/** The Debian release that has exactly these versions. */
const DEBIAN_SUITE = "trixie";
const DEBIAN_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg";

/**
 * The folder that holds a library's source.
 * @param {Library} library
 * @returns {Promise<string>}
 */
export function librarySource(library) {
  return cached(`${library.name}-${library.version}`, async (folder) => {
    const mirror = debianMirror();
    if (mirror) {
      try {
        return await unpackFromDebian(library, mirror, folder);
      } catch (error) {
        console.warn(`Debian's ${library.name} is not to be had, so trying upstream. ${error}`);
      }
    }
    await runQuietly("git", ["clone", "--depth=1", `--branch=${library.tag}`, library.repository, folder]);
  });
}

/** The Debian mirror that this machine's apt uses, if any. */
function debianMirror() {
  if (!existsSync(DEBIAN_KEYRING)) return undefined;
  const addresses = outputOf("apt-get", ["indextargets", "--no-release-info", "--format", "$(REPO_URI)"]);
  return addresses.split("\n").find((address) => address.endsWith("/debian/"));
}

/**
 * Runs apt with lists of its own, which needs no root and leaves the system's apt alone.
 * @param {Library} library
 * @param {string} mirror
 * @param {string} folder
 */
async function unpackFromDebian({ name, version }, mirror, folder) {
  const cwd = await mkdtemp(join(tmpdir(), "nextword-apt-"));
  try {
    await mkdir(join(cwd, "lists/partial"), { recursive: true });
    await writeFile(
      join(cwd, "sources.list"),
      `deb-src [signed-by=${DEBIAN_KEYRING}] ${mirror} ${DEBIAN_SUITE} main\n`,
    );
    const settings = [
      `Dir::Etc::sourcelist=${cwd}/sources.list`,
      "Dir::Etc::sourceparts=-",
      `Dir::State::lists=${cwd}/lists`,
      `Dir::Cache=${cwd}`,
    ].flatMap((setting) => ["-o", setting]);
    await runQuietly("apt-get", [...settings, "update"], { cwd });
    await runQuietly("apt-get", [...settings, "source", "--download-only", name], { cwd });
    await mkdir(folder);
    await runQuietly("tar", ["-xf", `${name}_${version}.orig.tar.gz`, "--strip-components=1", "-C", folder], {
      cwd,
    });
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
