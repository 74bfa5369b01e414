import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { expectedOf } from "../support/tiny-models.ts";
import { eventually, press, text, texts, useHarness } from "./explorer/support.ts";

const harness = useHarness();

test("the page studies pasted text, and says when there is too little", async () => {
  const page = await harness.open("/app/#study");
  await page.getByText("Load a real model first.").waitFor();
  await press(page, /^Load Tiny/);
  await page.getByText("Running on this device").waitFor();

  await page.getByRole("textbox").fill("Too short.");
  await press(page, "Run the study");
  await eventually(() => text(page.getByRole("alert"))).toMatch(/a study needs 160\. Give more text\.$/);

  await page.getByRole("textbox").fill(`${expectedOf("llama").prompt} `.repeat(6));
  await press(page, "Run the study");
  await eventually(() => texts(page.locator("tbody td:nth-child(2)"))).toEqual(
    Array(6).fill(expect.stringMatching(/^\d+\.\d\d/)),
  );
  expect((await texts(page.getByRole("rowheader")))[0]).toMatch(/human/i);
  await page.getByText(/Each row sums up [2-8] passages/).waitFor();

  const [saved] = await Promise.all([page.waitForEvent("download"), press(page, /^Save the report/)]);
  expect(await readFile(await saved.path(), "utf8")).toContain("<svg");
});
