// What the figures say of themselves holds, whatever the reader does.
import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { TOY_TABLE } from "../../../web/elements/state/toy-table.ts";
import { eventually, htmlPage, press, slide, stage, text, texts, useHarness } from "./support.ts";

function figure(name: string, attributes: string, table: object): string {
  return htmlPage(`<script type="module" src="/dist/elements.js"></script>
    <nextword-${name} ${attributes} table='${JSON.stringify(table)}'></nextword-${name}>`);
}

const HUNDRED = { "": Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`w${index}`, 1])) };
/** Ending at once has 0.6, and the only other text, "abc", has 0.4. */
const EARLY_END = { Go: { "": 6, a: 4 }, a: { b: 1 }, b: { c: 1 } };

const { open } = useHarness({
  pages: {
    "/hundred.html": figure("stages", "", HUNDRED),
    "/early-end.html": figure("beams", 'prompt="Go" beams="2" depth="3"', EARLY_END),
    "/repeats.html": figure("explorer", 'prompt="Go" beams="2" depth="2"', { "": { a: 6, b: 4 } }),
    "/stuck.html": figure("stages", 'prompt="My favourite subject is"', EARLY_END),
  },
});

function observed(page: Page): ReturnType<typeof eventually<string>> {
  return eventually(() => text(page.locator(".observation")));
}

test("Temperature and Trim say what they do", async () => {
  const page = await open("/app/#v=1");
  const says = (name: string) => eventually(() => text(stage(page, name).locator(".sentence")));
  await says("temperature").toContain("At 1, nothing changes");
  await says("trim").toContain("Both are off");
  await slide(page, "Top-p", 0.9);
  await says("trim").toBe("Top-p keeps the fewest tokens that add up to 90%. Here that takes 6 tokens.");
  await slide(page, "Top-k", 2);
  await says("trim").toBe("Top-k keeps 2 and cuts 48.0%. Top-p keeps 2 and cuts 0%.");
  await slide(page, "Temperature", 2);
  await says("temperature").toBe("Every score is divided by 2, which evens out the field.");
  await slide(page, "Temperature", 0);
  await says("choose").toBe("Only one token is left, so it is chosen.");
});

test("the last stage by itself does not say that nothing was cut", async () => {
  const page = await open("/app/#v=1&top-k=2", { viewport: { width: 390, height: 720 } });
  await eventually(() => texts(stage(page, "choose").locator("dt"))).toEqual(["Kept", "Entropy", "Choices"]);
  await press(page, "Trim");
  await eventually(() => text(stage(page, "trim").locator(".figures"))).toContain("Cut48.0%");
});

test("the tail opens, and never hides the chosen token", async () => {
  const page = await open("/hundred.html");
  await slide(page, "The random number", 0.905);
  await eventually(() => text(stage(page, "choose").locator(".chosen"))).toBe("w90 1.0%");
  expect(await text(stage(page, "choose").locator(".tail"))).toBe("92 more 92.0%");
  for (const count of [92, 68, 44, 20]) await press(stage(page, "scores"), `${count} more`);
  await eventually(() => stage(page, "trim").locator("tbody tr").count()).toBe(100);
  expect(await text(stage(page, "choose").locator(".chosen"))).toBe("w90 1.0% 91.0%");
  await press(stage(page, "scores"), "List fewer");
  await eventually(() => text(stage(page, "scores").locator(".tail"))).toBe("92 more 92.0%");
});

test("a character that takes several tokens can be read, and each of its tokens selected", async () => {
  // The toy table spells what it does not list in bytes, which a link can name by id.
  const page = await open("/blank.html");
  const ids = await page.evaluate<number[]>(`import("nextword").then(async ({ load }) =>
    (await (await load(${JSON.stringify(TOY_TABLE)})).tokenize("猫é")).map(({ id }) => id))`);
  await page.goto(`/app/#v=1&tokens=${ids.join(".")}`);
  await eventually(() => texts(page.locator(".cluster"))).toEqual(["猫", "é"]);
  await page.getByRole("option", { name: "part 3 of 3 of 猫" }).click();
  await page.getByText("“end of 猫” ranked").waitFor();
});

test("a table that does not know the prompt says so, in place of the stages", async () => {
  const page = await open("/stuck.html");
  await page.getByText("The table has no row for the end of this text").waitFor();
  expect(await page.getByRole("table").count()).toBe(0);
});

describe("beams", () => {
  test("show why a less likely text wins, and the length penalty undoes it", async () => {
    const page = await open("/early-end.html");
    const ranking = () => eventually(() => texts(page.locator(".ranking tbody :is(th, td)")));
    // ln 0.4 = −0.92, and ln 0.6 = −0.51.
    await ranking().toEqual(["abc", "−0.92", "3", "−0.31", "end", "−0.51", "1", "−0.51"]);
    await page.getByText("So the total of −0.92 beats the shorter text’s −0.51.").waitFor();
    await page.getByText("Greedy’s text is likelier, but shorter").waitFor();
    await slide(page, "Length penalty", 0);
    await ranking().toEqual(["end", "−0.51", "1", "−0.51", "abc", "−0.92", "3", "−0.92"]);
    await page.getByText("Here both find the same text.").waitFor();
  });

  test("name a penalty from another tab, and rank by it", async () => {
    const page = await open("/repeats.html");
    await page.getByText("More options").click();
    await slide(page, "Presence penalty", 1);
    await press(page, "Beams");
    await page.getByText("less penalties (Presence penalty 1)").waitFor();
    // ln 0.24 twice, then ln 0.36 − 1 and ln 0.16 − 1.
    const totals = page.getByRole("list", { name: "Token 2" }).locator(".score");
    await eventually(() => texts(totals)).toEqual(["−1.43", "−1.43", "−2.02", "−2.83"]);
    await press(page, "Compare");
    await page.getByText("the likeliest token after the penalties").waitFor();
  });
});

describe("lessons", () => {
  test("draw a new number at every press, also after the marker has been moved", async () => {
    const page = await open("/app/#lessons/1");
    const number = (): Promise<string> => text(page.locator(".outcome b").first());
    await slide(page, "The random number", 0.999);
    await observed(page).toContain("The number 0.999 picks “rainbow”");
    const seen = ["0.999"];
    for (let presses = 0; presses < 3; presses++) {
      await press(page, "Draw another number");
      await eventually(async () => seen.includes(await number())).toBe(false);
      seen.push(await number());
      await observed(page).toContain(`The number ${seen.at(-1)} picks`);
    }
  });

  test("follow a slider that has moved on from their button", async () => {
    const page = await open("/app/#lessons/4");
    await press(page, "Top-k 4, peaked");
    await observed(page).toBe("4 of 6 kept. Too little is cut: “mattress” can still be drawn.");
    await slide(page, "Top-k", 2);
    await observed(page).toBe("2 of 6 kept. The nonsense is gone, at a cost of 6.3% of the chance.");
    expect(await page.locator(".tries [aria-pressed=true]").count()).toBe(0);
    await press(page, "Top-k 4, flat");
    await observed(page).toBe("4 of 6 kept. Too much is cut: 2 good answers, with 25.4% of the chance.");
  });

  test("do not pass off a wrong sum as the right answer", async () => {
    const page = await open("/app/#lessons/10");
    await observed(page).toContain("“four”, the model’s best guess. A sum has no use");
    await page.locator("nextword-lesson").evaluate((lesson) => {
      const table = { is: { " two": 3, " four": 1 } };
      return Reflect.get(lesson, "context").models.load({ name: "Poor", source: { table } });
    });
    await observed(page).toContain("“two”, the model’s best guess. Here that guess is wrong");
  });

  test("say that a loop is gone only when it is", async () => {
    const page = await open("/app/#lessons/6");
    await press(page, "Penalise repeats");
    await observed(page).toContain("greedy has no loop in its 60 tokens");
    await page.getByText("More options").click();
    await slide(page, "Frequency penalty", 0.05);
    await observed(page).toMatch(/greedy loops for \d+ of its 60 tokens/);
  });
});
