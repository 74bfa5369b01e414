// The manual's examples of adapters and tools run as they are printed.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fileWithTools } from "../../support/chat-models.ts";
import { start } from "../../support/cli.ts";
import { exampleWith, MODEL_IN_EXAMPLE } from "../../support/docs.ts";
import { temporaryFolder } from "../../support/model-host.ts";
import { ROOT } from "../../support/paths.ts";
import { realGguf } from "../../support/real-models.ts";

async function run(page: string, part: string, model: string): Promise<string> {
  const script = exampleWith(page, "js", part).replace(
    MODEL_IN_EXAMPLE,
    `${JSON.stringify(model)}, { threads: 1 }`,
  );
  const { code, stdout, stderr } = await start(process.execPath, ["--input-type=module", "-e", script], ROOT)
    .ended;
  expect(code, stderr).toBe(0);
  return stdout;
}

test.for([
  ["nextword/ai-sdk", /Paris.*\{ city: '\w+' \}/s],
  ["nextword/openai", /Rome/],
  ["nextword/prompt-api", /^0\n1\n.*Madrid/s],
] as const)("the example of %s", async ([entry, output], { skip }) => {
  expect(await run("docs/generating.md", entry, (await realGguf()) ?? skip())).toMatch(output);
});

test("the example of tools", async () => {
  const file = join(temporaryFolder(), "model.gguf");
  writeFileSync(file, new Uint8Array(await fileWithTools().arrayBuffer()));
  expect(await run("docs/structured.md", "toolChoice", file)).toMatch(
    /name: 'get_weather',\s+arguments: \{\s+city: '(Oslo|Rome)'/,
  );
});
