import { describe, expect, test } from "vitest";
import {
  chances,
  eventually,
  figures,
  generate,
  generated,
  htmlPage,
  press,
  runCopiedCode,
  saveRun,
  slide,
  stage,
  text,
  texts,
  useHarness,
} from "./support.ts";

const BEAM_TOY = { Go: { A: 0.6, B: 0.4 }, A: { x: 0.5, y: 0.5 }, B: { z: 0.9, w: 0.1 } };
const TWELVE = { "": Object.fromEntries([..."abcdefghijkl"].map((letter) => [letter, 1])) };

function figure(element: string): string {
  return htmlPage(`<script type="module" src="/dist/elements.js"></script>${element}`);
}

const { open } = useHarness({
  pages: {
    "/end.html": figure(
      `<nextword-explorer prompt="a" temperature="0" table='{"a": {"b": 1}, "b": {"": 3, "a": 1}}'></nextword-explorer>`,
    ),
    "/beams.html": figure(
      `<nextword-beams prompt="Go" beams="2" depth="2" table='${JSON.stringify(BEAM_TOY)}'></nextword-beams>`,
    ),
    "/tail.html": figure(`<nextword-stages table='${JSON.stringify(TWELVE)}'></nextword-stages>`),
  },
});

describe("stages", () => {
  test("show the worked values for the eight words", async () => {
    const page = await open("/app/#v=1");
    const eight = ["34.0%", "18.0%", "14.0%", "12.0%", "9.0%", "7.0%", "4.0%", "2.0%"];
    await eventually(() => chances(page, "scores")).toEqual(eight);
    expect((await texts(stage(page, "scores").locator(".detail")))[0]).toBe("−1.08");
    expect(await figures(page, "scores")).toEqual(["8", "0%", "2.62 bits", "6.1"]);

    const firstTwo = async (): Promise<string[]> => (await chances(page, "temperature")).slice(0, 2);
    await slide(page, "Temperature", 0.5);
    await eventually(firstTwo).toEqual(["58.7%", "16.4%"]);
    await slide(page, "Temperature", 2);
    await eventually(firstTwo).toEqual(["22.1%", "16.1%"]);
    expect(await chances(page, "scores")).toEqual(eight);

    await slide(page, "Temperature", 1);
    await slide(page, "Top-k", 3);
    await eventually(async () => (await chances(page, "choose")).slice(0, 4)).toEqual([
      "51.5%",
      "27.3%",
      "21.2%",
      "–",
    ]);
    expect((await figures(page, "trim")).slice(0, 2)).toEqual(["3", "34.0%"]);
  });

  test("show what top-p keeps, in either order", async () => {
    const page = await open("/app/#v=1&top-p=0.9");
    const kept = async (): Promise<string | undefined> => (await figures(page, "trim"))[0];
    await eventually(kept).toBe("6");
    const totals = await texts(stage(page, "trim").locator(".detail"));
    expect(totals.slice(0, 6)).toEqual(["34.0%", "52.0%", "66.0%", "78.0%", "87.0%", "94.0%"]);
    expect(await texts(stage(page, "trim").locator("s"))).toEqual(["·moon", "·rainbow"]);

    await slide(page, "Temperature", 0.5);
    await eventually(kept).toBe("4");
    await slide(page, "Temperature", 2);
    await eventually(kept).toBe("7");
    await page.getByText("More options").click();
    await page.getByLabel("Trim before temperature").check();
    await eventually(kept).toBe("6");
    expect(await texts(page.locator(".stage .title"))).toEqual([
      "1Scores",
      "2Trim",
      "3Temperature",
      "4Choose",
    ]);
  });

  test("show DRY and top-nσ", async () => {
    const page = await open("/app/#v=1&prompt=It+sat+on+the+mat+and+sat+on+the&dry-base=2");
    await page.getByText("More options").click();
    // The logs of the eight chances have a standard deviation of 0.83, and ln(34 / 18) is 0.64.
    await slide(page, "Top-nσ", 1);
    await eventually(async () => (await figures(page, "trim")).slice(0, 2)).toEqual(["2", "48.0%"]);
    // "mat" would carry on a repeat of three tokens, so its logit of −1.08 loses 0.5 × 2^(3 − 2).
    await slide(page, "DRY", 0.5);
    const row = stage(page, "penalties").getByRole("row", { name: "mat" });
    await eventually(() => text(row.locator(".detail"))).toBe("−2.08");
    await page.waitForURL(/top-n-sigma=1&dry=0.5&dry-base=2/);
  });

  test("sum the tail in one row, and add a card for penalties", async () => {
    const page = await open("/tail.html");
    await eventually(() => text(stage(page, "scores").locator(".tail"))).toBe("4 more 33.3%");
    await slide(page, "Top-k", 10);
    await eventually(() => text(stage(page, "trim").locator(".tail"))).toBe("4 more 33.3% 2 kept");
    expect(await text(stage(page, "choose").locator(".tail"))).toBe("2 more 20.0%");

    // The prompt holds a, c, e and h, so their chance is squared: 1/144 against 1/12.
    await page.getByText("More options").click();
    await slide(page, "Repetition penalty", 2);
    await eventually(() => text(stage(page, "penalties").locator(".tail"))).toBe("4 more 4.0%");
  });
});

test("the draw follows its marker, and many draws approach the chances", async () => {
  const page = await open("/app/#v=1&seed=1");
  await slide(page, "The random number", 0.115);
  await eventually(() => text(page.locator(".outcome"))).toContain("0.115 lands on ·mat, which owns 34.0%");
  const line = await page.locator(".ranges").boundingBox();
  if (!line) throw new Error("The line is not shown.");
  await page.mouse.click(line.x + 0.465 * line.width, line.y + 10);
  await eventually(() => text(page.locator(".outcome"))).toMatch(/0\.46\d lands on ·floor/);

  await slide(page, "Top-p", 0.9);
  await press(page, "Draw 1,000 times");
  await page.getByRole("columnheader", { name: "Drawn" }).waitFor();
  const counts = (await texts(stage(page, "choose").locator(".detail"))).map(Number);
  expect(counts.reduce((sum, count) => sum + count)).toBe(1000);
  expect(Math.abs((counts[0] ?? 0) - 34_000 / 94)).toBeLessThan(60);
  expect(counts.slice(6)).toEqual([0, 0]);

  await press(page, "Step");
  await eventually(() => generated(page)).toBe(" floor");
});

describe("text", () => {
  test("steps, steps back, branches and returns to a branch", async () => {
    const page = await open("/app/#v=1&temperature=0&max-tokens=7");
    const loop = " mat and the cat sat on the";
    expect(await generate(page, 7)).toBe(loop);
    await press(page, "Back");
    await eventually(() => generated(page)).toBe(" mat and the cat sat on");
    await press(page, "Step");
    await eventually(() => generated(page)).toBe(loop);

    await page.getByRole("option", { name: "cat, 52.0%" }).click();
    await eventually(() => chances(page, "scores")).toEqual(["52.0%", "26.0%", "13.0%", "9.0%"]);
    await press(stage(page, "scores"), "·bird");
    await eventually(() => generated(page)).toBe(" mat and the bird");
    await press(page, /cat sat on the$/);
    await eventually(() => generated(page)).toBe(loop);
    expect(await texts(page.locator(".branch"))).toEqual(["…sat on the mat and the bird"]);
  });

  test("stops on its end token, where another choice leads on", async () => {
    const page = await open("/end.html");
    expect(await generate(page, 2)).toBe("bend");
    await page.getByText("The text has ended.").waitFor();
    expect(await chances(page, "scores")).toEqual(["75.0%", "25.0%"]);
    await press(stage(page, "scores"), "a");
    expect(await generate(page, 4)).toBe("babend");
  });

  test("pauses", async () => {
    const page = await open("/app/#v=1&max-tokens=2000", { reducedMotion: "no-preference" });
    await press(page, "Generate");
    await page.getByRole("option").nth(2).waitFor();
    await press(page, "Pause");
    await press(page, "Restart");
    await eventually(() => generated(page)).toBe("");
    await page.waitForTimeout(400);
    expect(await generated(page)).toBe("");
    expect(await page.locator(".branch").count()).toBe(1);
  });

  test("is saved as JSON, and its copied code writes it again", async () => {
    const page = await open("/app/#v=1&seed=5&top-k=3&max-tokens=9", {
      permissions: ["clipboard-read", "clipboard-write"],
    });
    const written = await generate(page, 9);
    const saved = await saveRun(page);
    expect(saved).toMatchObject({
      format: "nextword-run",
      version: 1,
      text: written,
      options: { topK: 3, seed: 5 },
    });
    expect(saved.tokens).toHaveLength(9);

    expect(await runCopiedCode(page)).toBe(written);
  });
});

test("the comparison marks greedy's loop, scores the reader's text and runs 8 times", async () => {
  const page = await open("/app/#v=1&max-tokens=14&seed=1");
  await press(page, "Compare");
  const column = (name: string, part: string): Promise<string[]> =>
    texts(page.getByRole("group", { name, exact: true }).locator(part));
  await eventually(() => column("Greedy", "mark")).toEqual(["mat", "and", "the", "cat", "sat", "on", "the"]);
  // (0.34 x 0.3 x 0.36 x 0.52 x 0.55 x 0.85)^2
  expect(await column("Greedy", "dd")).toEqual(["1 in 12,500", "51.0%", "7 of 14"]);
  await eventually(async () => (await column("Beam search", ".prose"))[0]).toMatch(
    /^The cat sat on the floor\./,
  );

  // A sampling slider leaves greedy's text in place, with no wait.
  await slide(page, "Top-p", 0.99);
  expect((await column("Greedy", "dd"))[2]).toBe("7 of 14");
  await slide(page, "Top-p", 1);

  await page.getByLabel("Your own continuation").fill("floor.");
  await eventually(async () => (await column("You", "dd"))[0]).toBe("14.4%");

  await press(page, "Run 8 times");
  await page.getByText("8 different texts in 8 runs").waitFor();
  expect(new Set(await texts(page.locator(".repeats .hint"))).size).toBe(8);
});

test("two beams find B z at 0.36, where greedy ends at 0.30", async () => {
  const page = await open("/beams.html");
  await eventually(() => texts(page.locator(".finalists > div"))).toEqual([
    "Beam search 36.0% GoBz",
    "Greedy 30.0% GoAx",
  ]);
  expect(await texts(page.locator("li.leading .token"))).toEqual(["B", "z"]);
  expect(await texts(page.locator("li.leading .score"))).toEqual(["−0.92", "−1.02"]);
  expect(await texts(page.locator("li.pruned .token"))).toEqual(["y", "w"]);

  await slide(page, "Step", 1);
  await eventually(() => texts(page.locator("li.leading .token"))).toEqual(["A"]);
  await slide(page, "Beams", 1);
  await page.getByText("Here both find the same text.").waitFor();
});

test("every view explains a prompt that the table does not know", async () => {
  const page = await open("/app/#v=1");
  const note = page.getByText("The table has no row for the end of this text");
  for (const view of ["Step by step", "Compare", "Beams"]) {
    await press(page, view);
    await page.getByLabel("Prompt").fill("My own words");
    await note.waitFor();
    await page.getByLabel("Prompt").fill("The cat");
    await note.waitFor({ state: "detached" });
  }
});

test("only the view that shows the run offers to save it", async () => {
  const page = await open("/app/#v=1&view=compare");
  await page.getByRole("button", { name: "Copy link" }).waitFor();
  const exports = page.getByRole("button", { name: /Save as JSON|Copy as code/ });
  expect(await exports.count()).toBe(0);
  await press(page, "Step by step");
  await eventually(() => exports.count()).toBe(2);
});

test("a long prompt does not push the next token out of sight", async () => {
  const page = await open("/app/#v=1", { viewport: { width: 360, height: 740 } });
  await page.getByLabel("Prompt").fill(`${"A line\n".repeat(20)}The cat`);
  await eventually(async () => {
    const [frame, next] = [
      await page.locator(".passage").boundingBox(),
      await page.locator(".next").boundingBox(),
    ];
    return frame !== null && next !== null && next.y + next.height <= frame.y + frame.height;
  }).toBe(true);
});
