import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { tinyModel } from "../../support/tiny-models.ts";
import { eventually, type Harness, text, useHarness } from "../explorer/support.ts";

const CHECKPOINT = tinyModel("llama");
const TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant:";

function edited(file: string, change: object): string {
  return JSON.stringify({ ...JSON.parse(readFileSync(join(CHECKPOINT, file), "utf8")), ...change });
}

/** Also serves chat models: "narrow" has a context of 256 tokens, "wide" of 1,024, and "advised" has settings. */
export function useChatHarness(): Harness {
  const tokenizer = edited("tokenizer_config.json", { chat_template: TEMPLATE });
  return useHarness({
    mounts: { "/narrow/": CHECKPOINT, "/wide/": CHECKPOINT, "/advised/": CHECKPOINT },
    pages: {
      "/narrow/tokenizer_config.json": tokenizer,
      "/wide/tokenizer_config.json": tokenizer,
      "/advised/tokenizer_config.json": tokenizer,
      "/advised/generation_config.json": JSON.stringify({
        do_sample: true,
        temperature: 0.7,
        top_k: 20,
        top_p: 0.8,
      }),
      "/wide/config.json": edited("config.json", { max_position_embeddings: 1024 }),
    },
  });
}

/** Loads a model of the test's server, as the picker would. */
export async function loadModel(page: Page, name: string, path = `/${name}/`): Promise<void> {
  await page
    .locator("nextword-app")
    .evaluate(
      (app, { name, path }) => Reflect.get(app, "page").models.load({ name, source: location.origin + path }),
      { name, path },
    );
  await eventually(() => text(page.locator(".model-bar b"))).toBe(name);
}

/** Drops a file from outside the browser. */
export async function dropFile(target: Locator, name: string, content: string | Uint8Array): Promise<void> {
  const dataTransfer = await target.page().evaluateHandle(
    ([name, base64]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name));
      return transfer;
    },
    [name, Buffer.from(content).toString("base64")],
  );
  await target.dispatchEvent("drop", { dataTransfer });
}

/** The view changes only after the click, so keys that followed at once could reach the last one. */
export async function goTo(page: Page, view: string): Promise<void> {
  const link = page.getByRole("navigation").getByRole("link", { name: view });
  await link.click();
  await link.and(page.locator("[aria-current=page]")).waitFor();
}
