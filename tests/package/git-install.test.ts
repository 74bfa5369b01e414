import { rm } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { ROOT } from "../support/paths.ts";
import { emptyProject, expected, install, runInNode } from "./project.ts";

// This builds the last commit from nothing, which is too slow for every `npm test`.
test.runIf(process.env.CI)(
  "an install from a git URL builds the package",
  { timeout: 1_200_000 },
  async () => {
    const project = await emptyProject();
    onTestFinished(() => rm(project, { recursive: true }));
    await install(project, `git+${pathToFileURL(ROOT)}`);
    expect(await runInNode(project)).toEqual(expected(2));
  },
);
