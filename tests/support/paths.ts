import { join } from "node:path";
import { root } from "../../wasm/toolchain/system.mjs";

export const ROOT: string = root;
export const DIST: string = join(root, "dist");
export const FIXTURE_PACKAGES: string = join(root, "tests/fixtures/node_modules");
export const FIXTURES: string = join(root, "tests/fixtures/data");
