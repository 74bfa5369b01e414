// What the released page left in a browser's storage, and what the released command left in a site.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DIST, FIXTURES } from "../../support/paths.ts";
import { startServer } from "../../support/server.ts";
import { inUse } from "../device/support.ts";
import { eventually, generated, texts } from "../explorer/support.ts";
import { goTo, useChatHarness } from "../views/support.ts";

const harness = useChatHarness();
const released = (file: string): string => join(FIXTURES, "released", file);

test("all work in the storage of the released page opens whole", async () => {
  const written = readFileSync(released("local-storage.json"), "utf8");
  const stored: Record<string, string> = JSON.parse(
    written.replaceAll(/http:\/\/localhost:\d+/g, harness.server.url),
  );
  const textOf = (kind: string): string =>
    Object.entries(stored).find(([key]) => key.startsWith(`nextword.${kind}.`))?.[1] ?? "";
  const page = await harness.open("/blank.html");
  await page.evaluate((items) => void Object.assign(localStorage, items), stored);

  await page.goto("/app/");
  await page.getByRole("button", { name: /^Load narrow/ }).click();
  await inUse(page, "narrow");
  await eventually(() => generated(page)).toBe(" mat and the cat");

  await goTo(page, "Write");
  expect(await page.getByLabel("Your draft").inputValue()).toBe("Dear Zoë, 猫");
  expect(await page.locator("details textarea").first().inputValue()).toBe("A letter from Oslo");

  await goTo(page, "Chat");
  await eventually(() => texts(page.locator(".user .reading"))).toEqual(["Name a colour."]);
  // The tiny model's reply is noise, of which these are some words.
  await eventually(() => texts(page.locator(".markdown"))).toEqual([
    expect.stringContaining("he could wa to wa"),
  ]);
  expect(await page.getByLabel("Your message").inputValue()).toBe("Not sent");
  expect(await page.getByRole("slider", { name: "Temperature", exact: true }).inputValue()).toBe("1.5");

  await goTo(page, "Study");
  await eventually(() => page.getByRole("textbox").inputValue()).toBe(textOf("study-text"));
  const perplexities = async () =>
    (await texts(page.locator("tbody td:nth-child(2)"))).map(Number.parseFloat);
  await eventually(perplexities).toEqual([24313.55, 3.81, 2.83, 17.72, 10.83, 12.83]);

  await page.goto("/app/#lessons/8");
  await eventually(() => page.getByLabel("Your own continuation").inputValue()).toBe("stairs");
});

test("the site.json of the first release has its model load unasked", async () => {
  const mounts = {
    "/site.json": released("site.json"),
    "/models/model-071f57e148.gguf": released("model.gguf"),
    "/": join(DIST, "app"),
  };
  const server = await startServer({ mounts });
  onTestFinished(() => server.close());
  await inUse(await harness.open(server.url), "llama");
});
