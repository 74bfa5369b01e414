// What only Chromium's remote control can do, and the writing view.
import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { eventually, htmlPage, press, useHarness } from "../explorer/support.ts";
import { ELEMENT, field, KINDS, STYLES } from "./stage.ts";

const script = `<script type="module" src="/dist/elements.js"></script>`;
const phone = { hasTouch: true, isMobile: true, viewport: { width: 390, height: 700 } };
const head = `<meta charset="utf-8"><meta name="viewport" content="width=device-width">${script}${STYLES}`;

const harness = useHarness({
  pages: {
    ...Object.fromEntries(KINDS.map((kind) => [`/${kind}.html`, htmlPage(head + field(kind) + ELEMENT)])),
    "/form.html": htmlPage(
      script +
        ["unseen", "one", "two"]
          .map(
            (id) => `<textarea id="${id}" ${id === "unseen" ? "hidden" : ""}></textarea>
        <div ${id === "unseen" ? "hidden" : ""}><nextword-complete for="${id}" model="tiny.gguf"></nextword-complete></div>`,
          )
          .join(""),
    ),
    "/model.html": htmlPage(
      `${script}<textarea id="note"></textarea><nextword-complete for="note" model="tiny.gguf"></nextword-complete>`,
    ),
  },
});

const ghost = async (page: Page) => (await page.locator(".ghost").allTextContents()).join("");
const value = (page: Page) => page.getByLabel("Your draft").inputValue();
const note = (page: Page) =>
  page
    .locator("#field")
    .evaluate((field: HTMLInputElement) => (field.value ?? field.textContent).replace(/\s/g, " "));

test.each(KINDS)("an input method composes undisturbed in a %s, and keeps its keys", async (kind) => {
  const page = await harness.open(`/${kind}.html`);
  await page.locator("#field").pressSequentially("On the");
  await eventually(() => ghost(page)).toBe(" mat all day");
  const input = await page.context().newCDPSession(page);
  await input.send("Input.imeSetComposition", { text: " m", selectionStart: 2, selectionEnd: 2 });
  await eventually(() => ghost(page)).toBe("");
  await page.keyboard.press("Control+ArrowRight");
  await input.send("Input.insertText", { text: " la" });
  await eventually(() => ghost(page)).toBe("ptop");
  expect(await note(page)).toBe("On the la");
});

test("on a phone, a swipe that starts on the suggestion scrolls the field, and the hint names the tap", async () => {
  const page = await harness.open("/textarea.html", phone);
  const textarea = page.locator("textarea");
  const text = `${"line\n".repeat(12)}On the`;
  await textarea.fill(text);
  const scrolled = await textarea.evaluate((element) => {
    element.scrollTop = element.scrollHeight;
    return element.scrollTop;
  });
  await page.getByText("Tap the suggestion to accept it").waitFor();
  const { x = 0, y = 0 } = (await page.locator(".ghost").boundingBox()) ?? {};
  const input = await page.context().newCDPSession(page);
  await input.send("Input.dispatchTouchEvent", {
    type: "touchStart",
    touchPoints: [{ x: x + 20, y: y + 10 }],
  });
  for (const down of [30, 60, 90])
    await input.send("Input.dispatchTouchEvent", {
      type: "touchMove",
      touchPoints: [{ x: x + 20, y: y + down }],
    });
  await input.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await eventually(() => textarea.evaluate((element) => element.scrollTop)).toBeLessThan(scrolled);
  expect(await note(page)).toBe(text.replaceAll("\n", " "));
});

test("on a phone, a tap on the bubble accepts, and the field keeps the focus", async () => {
  const page = await harness.open("/input.html", phone);
  await page.locator("#field").fill("It sat and it sat on the");
  await page.getByRole("button", { name: "Accept suggestion: mat all day" }).tap();
  await page.keyboard.type("!");
  expect(await note(page)).toBe("It sat and it sat on the mat all day!");
});

test("a model is downloaded only on a click, and from then on loads by itself", async () => {
  const page = await harness.open("/model.html");
  await press(page, /^Turn on suggestions \(\d+ KB\)$/);
  await eventually(() => page.getByRole("button").count()).toBe(0);
  await page.addInitScript(() => addEventListener("nextword-load", () => document.body.append("Loaded")));
  await page.reload();
  await page.getByText("Loaded").waitFor();
});

test("fields with one model have one button, beside the first that is in sight", async () => {
  const page = await harness.open("/form.html");
  const buttons = () =>
    Promise.all(["one", "two"].map((id) => page.locator(`[for=${id}]`).getByRole("button").count()));
  await eventually(buttons).toEqual([1, 0]);
  await page.locator("[for=one]").evaluate((element) => element.remove());
  await eventually(buttons).toEqual([0, 1]);
});

test("someone who starts typing while the model loads gets a suggestion when it has", async () => {
  const page = await harness.open("/model.html");
  await page.locator("textarea").pressSequentially("The boats in the har");
  await page.getByRole("button", { name: /^Turn on/ }).dispatchEvent("click");
  await page.locator(".ghost").waitFor();
});

test("a page that goes offline before the first keystroke still gets suggestions", async () => {
  const page = await harness.open("/model.html");
  const fetched = page.waitForEvent("requestfinished", (request) => request.url().includes("/searches-"));
  await page.getByRole("button", { name: /^Turn on/ }).click();
  await fetched;
  await page.context().setOffline(true);
  await page.locator("textarea").pressSequentially("The boats in the har");
  await page.locator(".ghost").waitFor();
});

describe("the writing view", () => {
  test("suggests, keeps its draft over a reload and between tabs, and sends nothing", async () => {
    const page = await harness.open("/app/#write");
    const other = await page.context().newPage();
    await other.goto(page.url());
    await page.getByLabel("Your draft").pressSequentially("The cat sat on the m");
    await eventually(() => ghost(page)).toMatch(/^at/);

    const requests: string[] = [];
    page.context().on("request", (request) => requests.push(request.url()));
    await page.keyboard.press("Control+ArrowRight");
    await page.keyboard.type(", a secret");
    await eventually(() => value(other)).toBe("The cat sat on the mat, a secret");
    expect(requests.filter((url) => !/\.(js|wasm)$/.test(url))).toEqual([]);
    expect(page.url()).toMatch(/#write$/);
    await page.reload();
    expect(await value(page)).toBe("The cat sat on the mat, a secret");
  });

  test("passes its context on, and keeps it over a reload", async () => {
    const page = await harness.open("/app/#write");
    await page.locator("summary", { hasText: "Context" }).click();
    await page.getByRole("textbox", { name: "Context" }).fill("Notes on cats");
    await page.reload();
    await page.getByText("Context (in use)").waitFor();
    expect(
      await page.locator("nextword-complete").evaluate((element) => Reflect.get(element, "context")),
    ).toBe("Notes on cats");
  });

  test("keeps the focus however often Tab is pressed, until Escape", async () => {
    const page = await harness.open("/app/#write");
    const draft = page.getByLabel("Your draft");
    await draft.pressSequentially("Nothing follows zzz");
    for (const key of ["Tab", "Tab", "!"]) await page.keyboard.press(key);
    expect(await value(page)).toMatch(/!$/);
    await draft.fill("The cat sat on the m");
    await eventually(() => ghost(page)).toMatch(/^at/);
    await page.getByText("dismisses, and lets Tab leave").waitFor();
    for (const key of ["Escape", "Tab"]) await page.keyboard.press(key);
    expect(await draft.evaluate((element) => element.matches(":focus"))).toBe(false);
    expect(await value(page)).toBe("The cat sat on the m");
  });

  test("names keys to a keyboard, and the tap to a touch screen", async () => {
    for (const hasTouch of [false, true]) {
      const page = await harness.open("/app/#write", { hasTouch });
      await page.getByLabel("Your draft").waitFor();
      expect(await page.getByText("Tap a suggestion").isVisible()).toBe(hasTouch);
      expect(await page.getByText("takes one word").isVisible()).toBe(!hasTouch);
    }
  });

  test("recolours its suggestion when the system turns dark", async () => {
    const page = await harness.open("/app/#write", { colorScheme: "light" });
    await page.getByLabel("Your draft").fill("The cat sat on the m");
    // It is a paler shade of the text's colour.
    const redOf = async (): Promise<number> => {
      const color = await page.locator(".ghost").evaluate((element) => getComputedStyle(element).color);
      return Number(/srgb ([\d.]+)/.exec(color)?.[1]);
    };
    await eventually(redOf).toBeLessThan(0.3);
    await page.emulateMedia({ colorScheme: "dark" });
    await eventually(redOf).toBeGreaterThan(0.7);
  });

  test("says so when the draft cannot be stored", async () => {
    const page = await harness.open("/app/#write");
    await page.evaluate(() => {
      Storage.prototype.setItem = () => {
        throw new DOMException("Full", "QuotaExceededError");
      };
    });
    await page.getByLabel("Your draft").fill("Kept on screen");
    expect(await page.getByRole("alert").textContent()).toMatch(/Storage is full/);
    expect(await value(page)).toBe("Kept on screen");
  });
});
