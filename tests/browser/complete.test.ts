import { join } from "node:path";
import type { Page } from "playwright-core";
import { build } from "rolldown";
import { describe, expect, test } from "vitest";
import { ROOT } from "../support/paths.ts";
import { eventually, htmlPage, press, useHarness } from "./explorer/support.ts";

const table = JSON.stringify({
  " the": { " mat": 8, " laptop": 2 },
  " mat": { " all": 1 },
  " all": { " day": 1 },
  " tag": { " <b>bold</b>": 1 },
}).replaceAll("<", "&lt;");
const script = `<script type="module" src="/dist/elements.js"></script>`;
const element = `<nextword-complete for="note" table='${table}'></nextword-complete>`;
const fieldStyle =
  "width: 301.5px; height: 90px; padding: 7px 11px; font: 17px/1.4 serif; letter-spacing: 0.3px";

const react = await build({
  input: join(ROOT, "tests/browser/react-field.mjs"),
  write: false,
  transform: { define: { "process.env.NODE_ENV": '"production"' } },
});

const harness = useHarness({
  pages: {
    "/form.html": htmlPage(`${script}<main style="transform: translate(13px, 5px); height: 200vh">
      <form><textarea id="note" name="note" aria-label="Note" style="${fieldStyle}"></textarea>${element}
      <button type="reset">Clear</button></form></main>`),
    "/react.html": htmlPage(`${script}${element}<script type="module" src="/react.js"></script>`),
    "/react.js": react.output[0].code,
    "/model.html": htmlPage(
      `${script}<textarea id="note"></textarea><nextword-complete for="note" model="tiny.gguf"></nextword-complete>`,
    ),
  },
});

const ghost = async (page: Page) => (await page.locator(".ghost").allTextContents()).join("");
const value = (page: Page) => page.locator("textarea").inputValue();

async function typeInto(path: string, text: string, suggestion: string) {
  const page = await harness.open(path);
  await page.locator("textarea").pressSequentially(text);
  await eventually(() => ghost(page)).toBe(suggestion);
  return page;
}

test("Tab accepts, undo takes back only that, and the form holds only real text", async () => {
  const page = await typeInto("/form.html", "On the m", "at all day");
  const submitted = () => page.evaluate(() => [...new FormData(document.forms[0])]);
  expect(await submitted()).toEqual([["note", "On the m"]]);
  await page.keyboard.press("Tab");
  expect(await submitted()).toEqual([["note", "On the mat all day"]]);
  await page.keyboard.press("ControlOrMeta+z");
  expect(await value(page)).toBe("On the m");
  await eventually(() => ghost(page)).toBe("at all day");
  await page.evaluate(() => document.forms[0]?.reset());
  await eventually(() => ghost(page)).toBe("");
});

test("Ctrl or Alt + Right takes a word, Escape dismisses, and then Tab moves the focus", async () => {
  const page = await typeInto("/form.html", "On the", " mat all day");
  await page.keyboard.press("Control+ArrowRight");
  await page.keyboard.press("Alt+ArrowRight");
  expect([await value(page), await ghost(page)]).toEqual(["On the mat all", " day"]);
  await page.keyboard.press("Escape");
  expect(await ghost(page)).toBe("");
  await page.keyboard.press("Tab");
  expect(await page.evaluate(() => document.activeElement?.textContent)).toBe("Clear");
  expect(await value(page)).toBe("On the mat all");
});

test("the latest keystroke wins, and a stale suggestion is never inserted", async () => {
  const page = await typeInto("/form.html", "On the mat on the l", "aptop");
  await page.locator("textarea").evaluate((field: HTMLTextAreaElement) => {
    field.value = "Changed by a script";
  });
  await page.keyboard.press("Tab");
  expect(await value(page)).toBe("Changed by a script");
});

test("there is no suggestion inside a line, over a selection or past maxlength", async () => {
  const page = await typeInto("/form.html", "On the mat", " all day");
  await page.keyboard.press("Shift+ArrowLeft");
  await eventually(() => ghost(page)).toBe("");
  for (let i = 0; i < 4; i++) await page.keyboard.press("ArrowLeft");
  expect(await ghost(page)).toBe("");
  await page.keyboard.press("Enter");
  await page.keyboard.press("ArrowLeft");
  await eventually(() => ghost(page)).toBe(" mat all day");
  await page.locator("textarea").evaluate((field) => field.setAttribute("maxlength", "14"));
  await page.keyboard.press("Tab");
  expect(await value(page)).toBe("On the\n mat");
});

test("an input method composes undisturbed", async () => {
  const page = await typeInto("/form.html", "On the", " mat all day");
  const input = await page.context().newCDPSession(page);
  await input.send("Input.imeSetComposition", { text: " m", selectionStart: 2, selectionEnd: 2 });
  await eventually(() => ghost(page)).toBe("");
  await input.send("Input.insertText", { text: " la" });
  await eventually(() => ghost(page)).toBe("ptop");
  expect(await value(page)).toBe("On the la");
});

test("the ghost lies where the accepted text will, in wrapped and scrolled text", async () => {
  const page = await harness.open("/form.html");
  const field = page.locator("textarea");
  await field.fill(
    `${"Some words that wrap, again and again. ".repeat(12)}\nFour score and seven years ago, we had a cat. It sat on the\n`,
  );
  // In a wide font the ghost wraps. Without a spare line it would hang over the border, as real text cannot.
  await page.keyboard.press("ArrowLeft");
  await page.addStyleTag({
    content: ":root { --nextword-ghost: #000 } textarea { color: #000; caret-color: transparent }",
  });
  await field.evaluate((element: HTMLElement) => {
    element.spellcheck = false;
    element.scrollTop = element.scrollHeight;
    scrollTo(0, 4);
  });
  await eventually(() => ghost(page)).toBe(" mat all day");
  const before = await field.screenshot();
  await page.keyboard.press("Tab");
  await eventually(() => ghost(page)).toBe("");
  expect(await differingShare(page, before, await field.screenshot())).toBeLessThan(0.001);
});

test("accepted words that wrap past the last line are scrolled into sight", async () => {
  const page = await harness.open("/form.html");
  const field = page.locator("textarea");
  await page.addStyleTag({
    content: "textarea { font: 16px/20px monospace !important; width: 16ch !important }",
  });
  await field.fill("1\n2\n3\n4\n5\n6\nOn the");
  await field.evaluate((element) => element.scrollTo(0, element.scrollHeight));
  await eventually(() => ghost(page)).toBe(" mat all day");
  await page.keyboard.press("Tab");
  const below = await field.evaluate(
    (element) => element.scrollHeight - element.scrollTop - element.clientHeight,
  );
  expect(below).toBeLessThan(10); // the padding, and no line of 20 px
});

/** The share of pixels that differ by more than antialiasing does. */
function differingShare(page: Page, ...pictures: Buffer[]) {
  return page.evaluate(
    async (files) => {
      const [a, b] = await Promise.all(
        files.map(async (file) => {
          const image = await createImageBitmap(new Blob([new Uint8Array(file)]));
          const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
          canvas?.drawImage(image, 0, 0);
          return canvas?.getImageData(0, 0, image.width, image.height).data ?? [];
        }),
      );
      const greens = Array.from(a ?? [], (level, i) => i % 4 === 1 && Math.abs(level - (b?.[i] ?? 0)) > 110);
      return greens.filter(Boolean).length / (greens.length / 4);
    },
    pictures.map((picture) => [...picture]),
  );
}

test("screen readers are told, and markup in a suggestion stays text", async () => {
  const page = await typeInto("/form.html", "<i>A tag", " <b>bold</b>");
  await eventually(() => page.getByRole("status").textContent()).toBe(
    "Suggestion: <b>bold</b>. Tab accepts, Escape dismisses.",
  );
  expect(await page.locator("b, i").count()).toBe(0);
});

test("a React-controlled field gets the accepted text into its state", async () => {
  const page = await typeInto("/react.html", "On the", " mat all day");
  await page.keyboard.press("Tab");
  await page.keyboard.type("!");
  expect(await page.locator("output").textContent()).toBe("On the mat all day!");
});

test("a model is downloaded only on a click, and from then on loads by itself", async () => {
  const page = await harness.open("/model.html");
  await press(page, /^Load tiny\.gguf \(\d+ KB\)$/);
  await eventually(() => page.getByRole("button").count()).toBe(0);
  await page.addInitScript(() => addEventListener("nextword-load", () => document.body.append("Loaded")));
  await page.reload();
  await page.getByText("Loaded").waitFor();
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
    const background = (): Promise<string> =>
      page.locator(".ghost").evaluate((element) => getComputedStyle(element).backgroundColor);
    await eventually(background).toBe("rgb(255, 255, 255)");
    await page.emulateMedia({ colorScheme: "dark" });
    await eventually(background).toBe("rgb(21, 23, 27)");
  });

  test("says so when the draft cannot be stored", async () => {
    const page = await harness.open("/app/#write");
    await page.evaluate(() => {
      Storage.prototype.setItem = () => {
        throw new DOMException("Full", "QuotaExceededError");
      };
    });
    await page.getByLabel("Your draft").fill("Kept on screen");
    expect(await page.getByRole("alert").textContent()).toMatch(/will not store the draft/);
    expect(await value(page)).toBe("Kept on screen");
  });
});
