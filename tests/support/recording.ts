import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { runCli } from "./cli.ts";

/** The bytes that `nextword record` writes, given these prompts and flags. */
export async function record(model: string, ...args: string[]): Promise<Buffer<ArrayBuffer>> {
  const folder = mkdtempSync(join(tmpdir(), "nextword-test-"));
  const file = join(folder, "test.nextword");
  try {
    const run = await runCli("record", "--model", model, "--threads", "1", "--quiet", "-o", file, ...args);
    expect(run).toMatchObject({ code: 0, stderr: "" });
    return readFileSync(file);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
