import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { exampleWith } from "../../support/docs.ts";
import { audit, overflows, PHONE, span } from "./looks.ts";
import {
  chances,
  eventually,
  figures,
  generated,
  htmlPage,
  press,
  runCopiedCode,
  saveRun,
  stage,
  text,
  texts,
  useHarness,
} from "./support.ts";

const SCRIPT = `<script type="module" src="/dist/elements.js"></script>`;
/** The last token is 200th, and has 1 of 20,100. */
const LONG = { "": Object.fromEntries(Array.from({ length: 200 }, (_, rank) => [`<${rank}>`, 200 - rank])) };

/** No text is likely to end after a pet. */
const PETS = {
  My: { " cat": 4, " giant": 3, " dog": 2, " hat": 1 },
  giant: { " squid": 1 },
  "": { " cat": 998, " hat": 1, "": 1 },
};

const { open } = useHarness({
  pages: {
    "/guide.html": htmlPage(SCRIPT + exampleWith("docs/elements.md", "html", "choices=")),
    "/pets.html":
      htmlPage(`${SCRIPT}<nextword-explorer view="beams" prompt="My" choices="cat, dog, giant squid"
      table='${JSON.stringify(PETS)}'></nextword-explorer>`),
    "/long.html": htmlPage(`${SCRIPT}<nextword-stages table='${JSON.stringify(LONG)}'></nextword-stages>`),
  },
});

async function constrain(page: Page, kind: string, source: string): Promise<void> {
  await press(page, kind);
  await page.getByRole("textbox", { name: kind }).fill(source);
}

async function writeToTheEnd(page: Page): Promise<string> {
  await press(page, "Generate");
  await page.getByText("The text has ended.").waitFor();
  return (await generated(page)).replace(/end$/, "");
}

test("choices are a stage, with the share of the chance that they cut", async () => {
  const page = await open("/app/#v=1&temperature=0");
  await constrain(page, "Choices", "sofa,\r\n moon\n");
  // Sofa has 14% and moon 4%.
  await eventually(async () => (await figures(page, "constraint")).slice(0, 2)).toEqual(["2", "82.0%"]);
  expect((await texts(stage(page, "constraint").locator(".detail"))).join("")).toBe("77.8%22.2%");
  expect(await texts(stage(page, "choose").locator(".name"))).toEqual(["·sofa", "·moon (cut)"]);
  expect(await stage(page, "scores").getByRole("button").count()).toBe(2);
  expect(await writeToTheEnd(page)).toBe(" sofa");

  await press(page, "Compare");
  await eventually(() => texts(page.locator(".prose").nth(2))).toEqual(["The cat sat on the sofa end"]);
  await press(page, "Beams");
  await eventually(() => texts(page.getByRole("list", { name: "Token 1" }).locator(".token"))).toEqual([
    "·sofa",
    "·moon",
  ]);

  await press(page, "Step by step");
  await press(page, "None");
  await stage(page, "constraint").waitFor({ state: "detached" });
  await press(page, "Choices");
  expect(await page.getByRole("textbox", { name: "Choices" }).inputValue()).toBe("sofa,\n moon\n");
});

test("in Beams and Compare, the likeliest choice wins with its own chance, and a forced end costs nothing", async () => {
  const page = await open("/pets.html");
  await eventually(() => texts(page.locator(".ranking tbody :is(th, td:last-child)"))).toEqual([
    "cat end",
    "40.0%",
    "giant squid end",
    "30.0%",
    "dog end",
    "20.0%",
  ]);
  expect(await texts(page.locator(".finalists .hint"))).toEqual(["40.0%", "40.0%"]);
  await press(page, "Compare");
  for (const name of ["Greedy", "Beam search"]) {
    const column = page.getByRole("group", { name, exact: true });
    await eventually(() => texts(column.locator("dd"))).toEqual(["40.0%", "40.0%", "0 of 1"]);
  }
});

test("Beams and Compare make room for a match that is longer than their limits", async () => {
  const page = await open("/pets.html");
  await page.locator("nextword-explorer").evaluate((explorer) => {
    Object.assign(explorer, { depth: 1, maxTokens: 1, choices: null, regex: "( cat){4,} hat" });
  });
  await eventually(() => text(page.locator(".finalists dd").first())).toBe("My cat cat cat cat hat");
  await press(page, "Compare");
  await eventually(() => text(page.locator(".prose").first())).toBe("My cat cat cat cat cat hat");
  await page.getByText("This text was closed early").first().waitFor();
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("a property takes a list or a RegExp, and an allowed token is listed however unlikely", async () => {
  const page = await open("/long.html");
  const element = page.locator("nextword-stages");
  await element.evaluate((stages) => Object.assign(stages, { choices: ["<199>", "<197>"] }));
  await eventually(() => chances(page, "choose")).toEqual(["75.0%", "25.0%"]);
  const names = await texts(stage(page, "constraint").locator(".name"));
  expect(names.slice(5)).toEqual(["<5> (cut)", "<197>", "<199>", "192 more (cut)"]);
  expect(await text(stage(page, "constraint").locator(".sentence"))).toContain("cuts >99.9%");

  await element.evaluate((stages) => Object.assign(stages, { choices: null, regex: /<\d>/ }));
  await eventually(async () => (await figures(page, "constraint"))[0]).toBe("10");
});

test("a bad pattern or schema is explained under its field, which holds still", async () => {
  const page = await open("/app/#v=1", { viewport: PHONE });
  await constrain(page, "Pattern", " mat");
  await stage(page, "constraint").waitFor();
  const field = page.locator("#constraint");
  const top = (): Promise<number> => field.evaluate((area) => area.getBoundingClientRect().top + scrollY);
  const before = await top();
  expect(await span(field, stage(page, "constraint").getByRole("table"))).toBeLessThanOrEqual(PHONE.height);
  expect([(await audit(page)).faults, await overflows(page)]).toEqual([[], []]);

  for (const [kind, source, message] of [
    ["Pattern", "[a-", /character class/i],
    ["Pattern", "(a)\\1", /backreference/i],
    ["Pattern", " zebra", /gives no chance/],
    ["Choices", '["a", 1]', /choices\[1\] must be a string/],
    ["Schema", "{type: 1}", /The schema is not valid JSON/],
    ["Schema", '{"type": "text"}', /type/],
    ["Schema", '{"$ref": "#/nowhere"}', /#\/nowhere/],
  ] as const) {
    await constrain(page, kind, source);
    await eventually(() => text(page.getByRole("alert"))).toMatch(message);
    expect([await top(), await page.getByRole("table").count()]).toEqual([before, 0]);
    expect(await span(field, page.getByRole("alert"))).toBeLessThan(PHONE.height / 3);
  }
  await field.fill("");
  await stage(page, "choose").waitFor();
});

test("a schema is carried in the link, the saved run and the copied code", async () => {
  const jsonSchema = { type: "array", items: { enum: ["a&b", "é"] }, minItems: 2, maxItems: 2 };
  const page = await open("/app/#v=1&seed=3", { permissions: ["clipboard-read", "clipboard-write"] });
  await press(page, "Load Tiny (2 MB)");
  await page.getByText("Running on this device").waitFor();
  await constrain(page, "Schema", `\ufeff${JSON.stringify(jsonSchema, null, 2)}`);
  await stage(page, "constraint").waitFor();
  const written = await writeToTheEnd(page);

  const saved = await saveRun(page);
  expect(saved.text).toMatch(/^\["(a&b|é)", ?"(a&b|é)"\]$/);
  expect(saved.options.constraint).toEqual({ jsonSchema });

  await press(page, "Copy link");
  await page.getByText("Link copied.").waitFor();
  const other = await open(await page.evaluate(() => navigator.clipboard.readText()));
  await press(other, "Load Tiny (2 MB)");
  await eventually(() => generated(other)).toBe(`${written}end`);
  await stage(other, "constraint").waitFor();

  expect(await runCopiedCode(page)).toBe(saved.text);
});

test("the guide's example and the lesson show a constraint", async () => {
  const page = await open("/guide.html");
  await eventually(async () => (await figures(page, "constraint"))[1]).toBe("75.0%");
  await page.goto("/app/#lessons/12");
  await press(page, "Silly choices");
  await eventually(() => text(page.locator(".observation"))).toBe(
    "94.0% of the model’s chance is cut, its favourite “mat” included. That lifts “moon” from 4.0% to 66.7%.",
  );
});
