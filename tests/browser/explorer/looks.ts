// Checks of how a page looks.
import axe from "axe-core";
import type { Locator, Page } from "playwright-core";

export const PHONE = { width: 390, height: 720 };

/** Runs axe's rules, or only those named. `passes` counts the elements that it found sound. */
export async function audit(page: Page, rules?: string[]): Promise<{ faults: string[][]; passes: number }> {
  if (await page.evaluate("!window.axe")) await page.evaluate(axe.source);
  const options = JSON.stringify(rules ? { runOnly: rules } : { resultTypes: ["violations"] });
  return page.evaluate(`axe.run(${options}).then(({ violations, passes }) => ({
    faults: violations.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => [id, html, failureSummary])).slice(0, 5),
    passes: passes.flatMap(({ nodes }) => nodes).length,
  }))`);
}

/** Whatever makes the page scroll sideways, or sticks out of its element and is not in a part that scrolls or clips. */
export async function overflows(page: Page): Promise<string[]> {
  const spilt = await page.locator(".frame").evaluateAll((frames) =>
    frames.flatMap((frame) => {
      const { left, right } = frame.getBoundingClientRect();
      const outside = (element: Element): string[] => {
        if (!element.checkVisibility()) return [];
        const box = element.getBoundingClientRect();
        if (box.width > 0 && (box.left < left - 1 || box.right > right + 1))
          return [element.outerHTML.slice(0, 80)];
        return getComputedStyle(element).overflowX === "visible"
          ? [...element.children].flatMap(outside)
          : [];
      };
      return outside(frame);
    }),
  );
  const scrolls = await page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
  return scrolls ? ["the page", ...spilt] : spilt;
}

/** The height that a screen needs to show all of these at once. */
export async function span(...parts: Locator[]): Promise<number> {
  const boxes = await Promise.all(parts.map((part) => part.boundingBox()));
  const edges = boxes.flatMap((box) => (box ? [box.y, box.y + box.height] : [-Infinity, Infinity]));
  return Math.max(...edges) - Math.min(...edges);
}
