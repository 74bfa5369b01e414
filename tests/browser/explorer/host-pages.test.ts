// The elements on pages that were not written with them in mind.
import type { BrowserContextOptions, Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { audit, overflows, PHONE } from "./looks.ts";
import { chances, eventually, htmlPage, press, useHarness } from "./support.ts";

const SCRIPT = `<script type="module" src="/dist/elements.js"></script>`;
const STAGES = `<nextword-stages top-p="0.9" seed="1"></nextword-stages>`;
const ALL = `<nextword-explorer seed="1"></nextword-explorer>
  <figure><nextword-compare seed="1" max-tokens="14"></nextword-compare></figure>
  <nextword-beams></nextword-beams>`;

const { open } = useHarness();

async function host(markup: string, options: BrowserContextOptions = {}): Promise<Page> {
  const page = await open("about:blank", { viewport: PHONE, ...options });
  await page.route("**/host.html", (route) =>
    route.fulfill({ contentType: "text/html; charset=utf-8", body: htmlPage(markup + SCRIPT) }),
  );
  await page.goto("/host.html");
  await page.locator(".chosen").waitFor();
  return page;
}

function restyle(page: Page, rules: string): Promise<void> {
  return page.locator("style").evaluate((style, text) => style.replaceChildren(text), rules);
}

test("the elements fill the page and no more, however it sizes its content", async () => {
  const page = await host(`<style></style>${ALL}`);
  await page.locator(".finalists").waitFor();
  for (const viewport of [PHONE, { width: 1000, height: 800 }]) {
    await page.setViewportSize(viewport);
    for (const rules of [
      "body { display: grid; place-items: center }",
      "body { display: flex; flex-direction: column; align-items: center }",
      "body { display: flex; flex-wrap: wrap; justify-content: center }",
      "body { display: table; margin: auto } figure { display: table }",
      "body { width: fit-content } figure { display: inline-block }",
      "body > * { float: left }",
      "body { position: absolute }",
    ]) {
      await restyle(page, `figure { margin: 0 } ${rules}`);
      for (const element of await page.locator(".frame").all()) {
        expect((await element.boundingBox())?.width, rules).toBeGreaterThanOrEqual(viewport.width - 16);
      }
      await eventually(async () => [rules, ...(await overflows(page))]).toEqual([rules]);
    }
  }
});

test("every view fits a column of 280 px", async () => {
  const page = await host(`<style>body { margin: 0; width: 280px }</style>${ALL}`);
  await page.locator(".finalists").waitFor();
  for (const summary of await page.getByText("More options").all()) await summary.click();
  expect(await overflows(page)).toEqual([]);
});

describe("text has a contrast of 4.5 or more", () => {
  const dark = { colorScheme: "dark" } as const;
  test.each<[string, string, BrowserContextOptions?]>([
    ["a dark page with no color-scheme", "body { background: #111; color: #eee }"],
    ["a dark page that colours only its paragraphs", "html { background: #222 } p { color: #eee }"],
    ["a dark box on a light page", "div { background: oklch(25% 0.05 270); color: white }"],
    ["a translucent box on a dark page", "html { background: #000 } div { background: #fff2; color: #fff }"],
    ["a cream page", "html { background: #f4ecd8 }"],
    ["a grey page", "html { background: #888 }"],
    ["a blue page", "html { background: #1565c0; color: #fff }"],
    ["a gradient", "div { background: linear-gradient(#fff, #000) }"],
    ["a white page that claims both schemes", "html { color-scheme: light dark; background: #fff }", dark],
    ["a page that leaves its colours to a dark browser", "html { color-scheme: light dark }", dark],
    ["a plain page in a dark browser", "", dark],
    ["a page that colours everything", "* { color: #eee !important; background: #181818 !important }"],
  ])("on %s", async (_, rules, options = {}) => {
    await expectContrast(await host(`<style>${rules}</style><div>${STAGES}</div>`, options));
  });

  test("in every view, and after the page switches its theme", async () => {
    const page = await host(`<style>.night { background: #333; color: #ddd }</style>${ALL}`);
    await page.locator(".finalists").waitFor();
    await press(page, "Step");
    await expectContrast(page);
    await page.evaluate(() => document.body.classList.add("night"));
    const schemes = page.locator(".frame").evaluateAll.bind(page.locator(".frame"));
    await eventually(() => schemes((all) => all.map((frame) => getComputedStyle(frame).colorScheme))).toEqual(
      ["dark", "dark", "dark"],
    );
    await expectContrast(page);
  });

  async function expectContrast(page: Page): Promise<void> {
    // axe takes a page with no background for white, so it is told what the browser paints there.
    await page.evaluate(() => {
      document.adoptedStyleSheets = [new CSSStyleSheet()];
      document.adoptedStyleSheets[0].replaceSync(":where(html) { background: Canvas }");
    });
    const { faults, passes } = await audit(page, ["color-contrast"]);
    expect(faults).toEqual([]);
    expect(passes).toBeGreaterThan(30);
  }
});

test("a page's text styles change nothing inside", async () => {
  const layout = "body { margin: 0; background: #fff }";
  const page = await host(`<style>${layout}</style>${STAGES}`);
  /** Every computed style of the content, and the place and colours of all that it holds. */
  const picture = (): Promise<string[]> =>
    page.locator(".content").evaluate((content) => {
      const style = getComputedStyle(content);
      const names = [...style].filter((name) => !name.startsWith("--"));
      const parts = [...content.querySelectorAll("*")].map((part) => {
        const { color, backgroundColor } = getComputedStyle(part);
        return JSON.stringify([part.getBoundingClientRect(), color, backgroundColor]);
      });
      return [...names.map((name) => `${name}: ${style.getPropertyValue(name)}`), ...parts];
    });
  await eventually(() => chances(page, "choose")).toContain("36.2%");
  const plain = await picture();
  for (const rules of [
    "html { font-size: 62.5% }",
    "html { font-size: 100px }",
    "body { text-indent: 3em; text-transform: uppercase; letter-spacing: 2px; word-spacing: 1em }",
    "body { text-align: center; white-space: pre; word-break: break-all; text-shadow: 1px 1px red }",
    "body { font: italic small-caps bold 30px / 3 monospace; -webkit-text-stroke: 1px; list-style: square }",
    "* { font: 9px serif !important; color: red !important; margin: 0; padding: 0; box-sizing: content-box }",
    "html { direction: rtl }",
    "* { --text: red; --accent: red; --background: red; --columns: 9; --backdrop: red; --row: 0 }",
  ]) {
    await restyle(page, `${layout} ${rules}`);
    expect(await picture(), rules).toEqual(plain);
  }
});

test("on a right-to-left page a logit keeps its sign in front, and the model's text its own direction", async () => {
  const table = JSON.stringify({ "": { " עולם": 1, " חבר": 2 } });
  const page = await host(
    `<div dir="rtl"><nextword-stages prompt="שלום" table='${table}'></nextword-stages></div>`,
  );
  await press(page, "Scores");
  const lefts = await page.getByRole("cell", { name: "−0.41" }).evaluate((cell) => {
    const digits = [...cell.childNodes].find((node) => node.nodeType === Node.TEXT_NODE) ?? cell;
    return [0, 1].map((index) => {
      const range = new Range();
      range.setStart(digits, index);
      range.setEnd(digits, index + 1);
      return range.getBoundingClientRect().left;
    });
  });
  expect(lefts[0]).toBeLessThan(lefts[1]);
  expect(await page.locator(".passage").evaluate((passage) => passage.matches(":dir(rtl)"))).toBe(true);
});

test("an author's theme holds, in the page's own units and variables", async () => {
  const page = await host(`<style>
    body { font-size: 20px; background: #888; --accent: rgb(1, 2, 3) }
    nextword-stages { --nextword-font-size: 0.9em; --nextword-accent: var(--accent); --nextword-background: #888 }
  </style>${STAGES}`);
  const look = await page.getByText("More options").evaluate((summary) => {
    const { color, fontSize } = getComputedStyle(summary);
    return { color, fontSize };
  });
  expect(look).toEqual({ color: "rgb(1, 2, 3)", fontSize: "18px" });
  expect(await page.locator(".panel").count()).toBe(0);
});
