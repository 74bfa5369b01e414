import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // Tests of the public API run the built package, as Node itself loads it.
  resolve: {
    alias: [{ find: /^nextword$/, replacement: fileURLToPath(new URL("dist/index.js", import.meta.url)) }],
  },
  test: {
    include: ["tests/**/*.test.ts"],
    server: { deps: { external: [/\/dist\//, /\/build\/wasm\//] } },
    testTimeout: 120_000,
    hookTimeout: 600_000,
    maxWorkers: 2,
  },
});
