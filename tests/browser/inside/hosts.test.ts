// The three figures in other people's pages and bundles.
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { temporaryFolder } from "../../support/model-host.ts";
import { ROOT } from "../../support/paths.ts";
import { startServer } from "../../support/server.ts";
import { audit, overflows } from "../explorer/looks.ts";
import { eventually, htmlPage, press, text, useHarness } from "../explorer/support.ts";
import { chips, host, TINY, type } from "./support.ts";

const harness = useHarness();
const ALL = ["tokens", "surprise", "layers"]
  .map((name) => `<nextword-${name} ${TINY}></nextword-${name}>`)
  .join("");
const fetchedFigures = (requests: string[]) => requests.filter((path) => /figures.*\.js$/.test(path));

test("a page fetches the figures when it first shows one, in a shadow root too", async () => {
  const page = await host(harness, "<nextword-explorer></nextword-explorer><div></div>");
  await page.locator(".chosen").waitFor();
  expect(fetchedFigures(harness.server.requests)).toEqual([]);
  await page.locator("main > div").evaluate((div) => {
    div.attachShadow({ mode: "open" }).innerHTML =
      "<nextword-tokens></nextword-tokens><nextword-surprise></nextword-surprise>";
  });
  await eventually(() => page.locator(".strip").count()).toBe(2);
  expect(fetchedFigures(harness.server.requests)).toHaveLength(1);
});

test("a script that fails to come is an error in the element", async () => {
  const page = await host(harness, "<nextword-explorer></nextword-explorer>");
  await page.route("**/elements-figures.js", (route) => route.abort());
  await press(page, "Layers");
  await eventually(() => text(page.getByRole("alert"))).toContain("script did not load");
});

test("a bundler keeps them apart, and the tag just works", async () => {
  const root = temporaryFolder();
  mkdirSync(join(root, "node_modules"));
  symlinkSync(ROOT, join(root, "node_modules/nextword"));
  const script = `<script type="module">import "nextword/elements";</script>`;
  writeFileSync(join(root, "index.html"), htmlPage(`${script}<nextword-explorer></nextword-explorer>`));
  await build({ root, configFile: false, logLevel: "error" });
  const server = await startServer({ mounts: { "/": join(root, "dist") } });
  onTestFinished(server.close);
  const page = await harness.open(`${server.url}/index.html`);
  await page.locator(".chosen").waitFor();
  expect(fetchedFigures(server.requests)).toEqual([]);
  await page.evaluate(() => document.body.append(document.createElement("nextword-surprise")));
  await page.getByText("What the model expected").waitFor();
  expect(fetchedFigures(server.requests)).toHaveLength(1);
});

test.each([
  [280, "background: #181818; direction: rtl; display: grid; place-items: center"],
  [1200, "background: #f4ecd8; text-transform: uppercase"],
])("they pass axe and fit at %i px, and the reader's text stays text", async (width, rules) => {
  const page = await host(harness, `<style>body { margin: 0; ${rules} } h1 { color: #777 }</style>${ALL}`, {
    viewport: { width, height: 720 },
  });
  await page.locator(".guesses").waitFor();
  const hostile = `<img src=x onerror="alert(1)">\nשלום 猫\u202e`;
  for (const name of ["tokens", "surprise", "layers"]) {
    const element = page.locator(`nextword-${name}`);
    await type(element, hostile);
    await eventually(() => text(element.locator(".strip bdi"))).toBe(
      `<img·src=x·onerror="alert(1)">↵שלום·猫‹202E›`,
    );
  }
  await page.getByText("This text averages").waitFor();
  expect(await page.locator("img").count()).toBe(0);
  for (const tab of [undefined, ...(await page.locator(".panel-switch [aria-pressed=false]").all())]) {
    await tab?.click();
    expect((await audit(page)).faults).toEqual([]);
    expect(await overflows(page)).toEqual([]);
  }
});

test("the explorer's own styles and theirs leave each other alone", async () => {
  const page = await host(harness, `<nextword-explorer ${TINY} view="layers"></nextword-explorer>`);
  await page.locator(".guesses").waitFor();
  expect(await overflows(page)).toEqual([]);
  const sheets = await page
    .locator("nextword-explorer")
    .evaluate(({ shadowRoot }) =>
      (shadowRoot?.adoptedStyleSheets ?? []).map(({ cssRules }) =>
        [...cssRules].map(({ cssText }) => cssText).join(""),
      ),
    );
  const classes = sheets.map((sheet) => sheet.match(/\.[a-z][\w-]*/g) ?? []);
  const theirs = new Set(classes.pop());
  expect(theirs).toContain(".guesses");
  // These they build on.
  expect([...new Set(classes.flat())].filter((name) => theirs.has(name)).sort()).toEqual([
    ".check",
    ".field",
    ".mark",
    ".sheet",
    ".special",
  ]);
});

test("their keys do not reach the page's shortcuts", async () => {
  const page = await host(
    harness,
    `<nextword-tokens></nextword-tokens><script>keys = []; onkeydown = ({ key }) => keys.push(key)</script>`,
  );
  await chips(page).first().focus();
  for (const key of ["End", "ArrowLeft", "Escape"]) await page.keyboard.press(key);
  await page.getByRole("option", { name: /^on,/, selected: true }).waitFor();
  expect(await page.evaluate("keys")).toEqual(["Escape"]);
});
