import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const DIST = fileURLToPath(new URL("dist/", import.meta.url));

export default defineConfig({
  // Tests of the public API run the built package, as Node itself loads it.
  resolve: {
    alias: [
      { find: /^nextword$/, replacement: `${DIST}index.js` },
      { find: /^nextword\/([\w-]+)$/, replacement: `${DIST}$1.js` },
    ],
  },
  test: {
    include: ["tests/**/*.test.ts"],
    server: { deps: { external: [/\/dist\//, /\/build\/wasm\//] } },
    testTimeout: 120_000,
    hookTimeout: 600_000,
    maxWorkers: 2,
  },
});
