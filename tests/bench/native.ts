// Native llama.cpp, as a reference: the prebuilt CPU libraries of node-llama-cpp, which suit themselves to the CPU.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { installPackages } from "./downloads.ts";
import { CONTEXT_LENGTH, type Runtime, SAMPLING } from "./runtime.ts";

const VERSION = "3.22.3";

export async function openNative(modelPath: string, threads: number): Promise<Runtime> {
  const platform = `${process.platform}-${process.arch}`
    .replace("darwin-arm64", "mac-arm64-metal")
    .replace("darwin", "mac");
  const packages = [`node-llama-cpp@${VERSION}`, `@node-llama-cpp/${platform}@${VERSION}`];
  const folder = await installPackages(`node-llama-cpp-${VERSION}`, packages);
  const { getLlama } = await import(
    pathToFileURL(join(folder, "node_modules/node-llama-cpp/dist/index.js")).href
  );

  const llama = await getLlama({
    gpu: false,
    build: "never",
    skipDownload: true,
    maxThreads: threads,
    logLevel: "error",
  });
  const model = await llama.loadModel({ modelPath });
  const context = await model.createContext({ contextSize: CONTEXT_LENGTH, threads });
  const sequence = context.getSequence();
  return {
    async generate(prompt, count) {
      await sequence.clearHistory();
      const promptTokens = model.tokenize(prompt);
      let generated = 0;
      for await (const _ of sequence.evaluate(promptTokens, { ...SAMPLING, yieldEogToken: true })) {
        if (++generated === count) break;
      }
      return promptTokens.length;
    },
    dispose: () => llama.dispose(),
  };
}
