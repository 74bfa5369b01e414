// The tests' own download: a wrong catalog entry must fail them, and only a hub that is down may skip them.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { downloadCheckpoint, HubUnreachable } from "../support/real-models.ts";

/** Resolves to the files that came from a hub that answers `status` for one of them. */
async function downloadWith(file: string, status: number): Promise<string[]> {
  const hub = createServer(({ url }, response) =>
    response.writeHead(url === `/${file}` ? status : 200).end("{}"),
  );
  await new Promise<void>((resolve) => hub.listen(0, "127.0.0.1", resolve));
  const folder = mkdtempSync(join(tmpdir(), "nextword-"));
  onTestFinished(() => {
    hub.close().closeAllConnections();
    rmSync(folder, { recursive: true });
  });
  await downloadCheckpoint(`http://127.0.0.1:${(hub.address() as AddressInfo).port}`, folder);
  return readdirSync(folder);
}

test.for([401, 404])("HTTP %i fails the tests", async (status) => {
  const error = await downloadWith("model.safetensors", status).catch((thrown) => thrown);
  expect(error.message).toContain("catalog.json");
  expect(error).not.toBeInstanceOf(HubUnreachable);
});

test("HTTP 503 skips them", () =>
  expect(downloadWith("config.json", 503)).rejects.toBeInstanceOf(HubUnreachable));

test("a checkpoint need not have a generation config", async () => {
  expect(await downloadWith("generation_config.json", 404)).toHaveLength(4);
});
