// On a phone, a control and the figure that it changes are in view together.
import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { overflows, PHONE, span } from "./looks.ts";
import { chances, eventually, figures, press, slide, stage, text, texts, useHarness } from "./support.ts";

const { open } = useHarness();

function openPhone(fragment: string): Promise<Page> {
  return open(`/app/#${fragment}`, { viewport: PHONE, hasTouch: true, isMobile: true });
}

async function expectInViewWith(figure: Locator, controls: Locator): Promise<void> {
  const visible = await controls.filter({ visible: true }).all();
  expect(visible).not.toEqual([]);
  expect(await span(figure, visible[0])).toBeLessThanOrEqual(PHONE.height);
  expect(await span(figure, visible[visible.length - 1])).toBeLessThanOrEqual(PHONE.height);
}

test("one table moves through the stages, and to the stage of a slider", async () => {
  const page = await openPhone("v=1&temperature=0.5&top-k=2");
  // The squares of 34 and 18, as shares of their sum.
  await eventually(async () => (await chances(page, "choose")).slice(0, 3)).toEqual(["78.1%", "21.9%", "–"]);
  for (const [name, top] of [
    ["Temperature", "58.7%"],
    ["Trim", "58.7%"],
    ["Scores", "34.0%"],
  ]) {
    await press(page, name);
    expect((await chances(page, name.toLowerCase()))[0]).toBe(top);
    expect((await texts(page.locator("td.own-chance")))[0]).toBe("34.0%");
    expect(await page.getByRole("table").count()).toBe(1);
  }
  await slide(page, "Top-k", 3);
  await eventually(async () => (await figures(page, "trim"))[0]).toBe("3");
  await slide(page, "Temperature", 1);
  await eventually(async () => (await chances(page, "trim"))[0]).toBe("34.0%");

  await page.setViewportSize({ width: 1440, height: 900 });
  await eventually(() => page.getByRole("table").count()).toBe(4);
});

test("every control of the explorer shares the screen with its figure", async () => {
  const page = await openPhone("v=1&top-p=0.9");
  await press(page, "Load Tiny (2 MB)");
  const table = stage(page, "choose").getByRole("table");
  await table.locator(".tail").waitFor();
  await expectInViewWith(table, page.getByRole("button", { name: "Generate" }));
  await expectInViewWith(table, page.getByRole("slider"));
  for (const [view, figure] of [
    ["Step by step", table],
    ["Compare", page.locator(".picked")],
    ["Beams", page.locator(".tree")],
  ] as const) {
    await press(page, view);
    await page.getByText("More options").click();
    for (const group of await page.getByRole("radio").all()) {
      await group.check();
      await expectInViewWith(figure, page.locator("input:not([type=radio])"));
      expect(await overflows(page)).toEqual([]);
    }
  }
});

test("each button of each lesson brings its whole figure into view", async () => {
  const page = await openPhone("lessons");
  const links = page.getByRole("navigation", { name: "Lessons" }).getByRole("link");
  await links.first().waitFor();
  let pressed = 0;
  for (const [index, link] of (await links.all()).entries()) {
    await link.click();
    await page.locator(`[aria-current=step][href$="/${index + 1}"]`).waitFor();
    for (const button of await page.locator(".tries button").all()) {
      await button.tap();
      await eventually(() => text(page.locator(".observation"))).not.toBe("");
      // The toy table has no layers, so those lessons show a notice.
      const figure = page.locator(
        index === 0 ? ".line" : ".stop, .picked, .tree, .sheet:has(.strip), .needs-model",
      );
      for (const part of [button, figure]) {
        const { y = -1, height = 0 } = (await part.boundingBox()) ?? {};
        expect(y >= 0 && y + height <= PHONE.height, `${await text(button)}: ${y} + ${height}`).toBe(true);
      }
      pressed++;
    }
    expect(await overflows(page)).toEqual([]);
  }
  expect(pressed).toBeGreaterThan(20);
});

test("the beam tree follows its step, and shows on which side there is more", async () => {
  const page = await openPhone("v=1&view=beams");
  const inView = async (step: number): Promise<boolean> => {
    const box = await page.getByRole("list", { name: `Token ${step}` }).boundingBox();
    return box !== null && box.x >= 0 && box.x + box.width <= PHONE.width;
  };
  const edges = (): Promise<string[]> => texts(page.locator(".scroller > button:visible"));
  await page.locator(".finalists").waitFor();
  await eventually(() => inView(6)).toBe(true);
  await eventually(edges).toEqual(["‹ Earlier"]);
  await press(page, "‹ Earlier");
  await eventually(edges).toEqual(["‹ Earlier", "Later ›"]);
  for (const step of [5, 1]) {
    await slide(page, "Step", step);
    await eventually(() => inView(step)).toBe(true);
  }
  await eventually(edges).toEqual([]);
});

test("a double tap that opens the picker does not delete the model whose button comes to lie there", async () => {
  const page = await openPhone("");
  await press(page, /^Load Tiny/);
  await eventually(() => text(page.locator(".model-bar b"))).toBe("Tiny");
  // Some phones count neither tap as the second. Both are made at once, so that their times are close on any machine.
  const taps = await page.evaluateHandle(() => [1, 2].map(() => new MouseEvent("click", { detail: 1 })));
  const tap = (button: Locator) =>
    button.evaluate((element, left) => element.dispatchEvent(left.shift() as Event), taps);
  await tap(page.getByRole("button", { name: "Choose a model" }));
  const remove = page.getByRole("button", { name: /^Deleted?: Tiny/ });
  await tap(remove);
  await press(page, "Close");
  await page.reload();
  await press(page, "Choose a model");
  expect(await text(remove)).toBe("Delete");
});
