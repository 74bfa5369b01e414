import type { BrowserContextOptions, Locator, Page } from "playwright-core";
import { expectedOf } from "../../support/tiny-models.ts";
import { PHONE } from "../explorer/looks.ts";
import { type Harness, htmlPage } from "../explorer/support.ts";

/** What transformers computes for the model at /tiny.gguf. */
export const REFERENCE = expectedOf("llama");
export const TINY = `model="/tiny.gguf" autoload prompt="${REFERENCE.prompt}"`;

const SCRIPT = `<script type="module" src="/dist/elements.js"></script>`;

/** Opens a page with this markup, on a phone unless told otherwise. */
export async function host(
  { open }: Harness,
  markup: string,
  options: BrowserContextOptions = {},
): Promise<Page> {
  const page = await open("about:blank", { viewport: PHONE, ...options });
  const body = htmlPage(`<main><h1>Host</h1>${markup}</main>${SCRIPT}`);
  await page.route("**/host.html", (route) =>
    route.fulfill({ contentType: "text/html; charset=utf-8", body }),
  );
  await page.goto("/host.html");
  return page;
}

export function chips(scope: Page | Locator): Locator {
  return scope.locator(".strip [role=option]");
}

/** The last number in each match's accessible name. */
export function figuresOf(locator: Locator): Promise<number[]> {
  return locator.evaluateAll((all) =>
    all.map((each) => Number(each.ariaLabel?.replace("<1%", "0%").match(/, \D*([\d.]+)\D*$/)?.[1])),
  );
}

/** What stands under each token. */
export function notes(scope: Page | Locator): Promise<(string | undefined)[]> {
  return chips(scope).evaluateAll((all) => all.map((chip) => chip.dataset.note));
}

export function type(scope: Page | Locator, text: string): Promise<void> {
  return scope.getByRole("textbox").fill(text);
}
