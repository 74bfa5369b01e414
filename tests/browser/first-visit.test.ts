import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { launchChromiumWithProfile } from "../support/browser.ts";
import { runCli } from "../support/cli.ts";
import { LLAMA_GGUF_PATH, temporaryFolder } from "../support/model-host.ts";
import { DIST } from "../support/paths.ts";
import { realGguf } from "../support/real-models.ts";
import { startServer } from "../support/server.ts";

/** Stands before a server, and counts every byte that it sends. */
async function startMeter(origin: string): Promise<{ url: string; bytes: number }> {
  const meter = { url: "", bytes: 0 };
  const relay = createServer((client) => {
    const server = connect(Number(new URL(origin).port), "127.0.0.1");
    server.on("data", ({ length }) => {
      meter.bytes += length;
    });
    for (const socket of [client, server]) socket.on("error", () => undefined);
    client.pipe(server).pipe(client);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void relay.close());
  meter.url = `http://localhost:${(relay.address() as AddressInfo).port}/`;
  return meter;
}

// The host compresses nothing and sends no isolation headers, and the page also saves itself for offline use.
test("a first visit answers the reader's own prompt within 14 MB", async ({ skip, annotate }) => {
  const starter = (await realGguf("pythia-14m", "starter")) ?? skip();
  const site = temporaryFolder();
  expect(await runCli("site", site, "-m", LLAMA_GGUF_PATH, "--starter", starter)).toMatchObject({ code: 0 });
  const server = await startServer({ mounts: { "/": site } });
  onTestFinished(() => server.close());
  const meter = await startMeter(server.url);
  const browser = await launchChromiumWithProfile(temporaryFolder());
  onTestFinished(() => browser.close());

  const page = await browser.newPage();
  await page.goto(meter.url, { waitUntil: "commit" });
  await page.getByText("tiny starter model of 12 MB").waitFor({ timeout: 90_000 });
  await page.getByRole("textbox", { name: "Prompt" }).fill("The United States of");
  await page.getByText("·America").first().waitFor();
  await vi.waitUntil(() => page.evaluate(async () => Boolean(await caches.match("index.html"))), 60_000);

  await annotate(`${meter.bytes} bytes`);
  expect(meter.bytes).toBeGreaterThan(statSync(starter).size);
  skip(!existsSync(join(DIST, "THIRD-PARTY-NOTICES.txt")), "A quick build is not minified.");
  expect(meter.bytes).toBeLessThanOrEqual(14e6);
});
