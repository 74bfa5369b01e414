// The guide's commands and its page, with a small model as smol.gguf, on a host that sends no special headers.
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { CLI, start } from "../support/cli.ts";
import { exampleWith } from "../support/docs.ts";
import { LLAMA_GGUF_PATH, temporaryFolder } from "../support/model-host.ts";
import { startServer } from "../support/server.ts";
import { useVisitor } from "../support/visitor.ts";
import { eventually, press } from "./explorer/support.ts";

const GUIDE = "docs/guide.md";
const visitor = useVisitor();

async function expectStory(page: Page): Promise<void> {
  await press(page, "Write");
  await page.locator("nextword-stages").getByRole("slider").first().waitFor();
  expect(await page.locator("#story").textContent()).toMatch(/^Once upon a time/);
}

test("the guide leads to a page that works offline for a visitor who opens no other", async () => {
  const project = temporaryFolder();
  copyFileSync(LLAMA_GGUF_PATH, join(project, "smol.gguf"));
  const commands = ["nextword generate", "nextword site"].map((part) => exampleWith(GUIDE, "sh", part));
  const script = ['npx() { shift; "$0" "$CLI" "$@"; }; CLI=$1', ...commands].join("\n");
  const { code, stderr } = await start("sh", ["-ec", script, process.execPath, CLI], project).ended;
  expect(code, stderr).toBe(0);
  writeFileSync(join(project, "public/story.html"), exampleWith(GUIDE, "html", "<form>"));
  const server = await startServer({ mounts: { "/story-writer/": join(project, "public") } });
  onTestFinished(() => server.close());
  const site = `${server.url}/story-writer/`;

  const page = await visitor.open(`${site}story.html`);
  await page.getByText("The first story downloads").waitFor();
  await expectStory(page);
  await eventually(() => page.evaluate(async () => Boolean(await caches.match("story.html")))).toBe(true);
  await server.close();

  await expectStory(await visitor.restart(`${site}story.html`));
});
