import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { sourceFiles } from "../../.ci/lint.mjs";
import { fingerprint } from "../../.ci/tidy.mjs";
import { copyModules } from "../../wasm/toolchain/modules.mjs";
import { temporaryFolder } from "../support/model-host.ts";
import { ROOT } from "../support/paths.ts";
import { Machine } from "./machine.ts";

test("a fresh clone gets as far as installing its npm packages, before it needs one", () => {
  const machine = new Machine();
  machine.install("npm", "exit 1");
  const clone = join(machine.home, "clone");
  for (const file of sourceFiles([], /\.mjs$|^package.*\.json$|^models\//))
    cpSync(join(ROOT, file), join(clone, file));
  const { stderr } = spawnSync(process.execPath, [".ci/tasks.mjs", "start"], {
    cwd: clone,
    env: machine.env,
  });
  expect(String(stderr)).toBe("npm failed (exit code 1).\n");
  expect(machine.calls()).toEqual([expect.stringMatching(/^npm install/)]);
});

test("on Windows, a script asks for WSL before it installs anything", () => {
  const machine = new Machine();
  machine.install("npm", "exit 1");
  const onWindows = 'data:text/javascript,Object.defineProperty(process, "platform", { value: "win32" })';
  const { status, stderr } = spawnSync(process.execPath, ["--import", onWindows, ".ci/tasks.mjs", "start"], {
    cwd: ROOT,
    env: machine.env,
  });
  expect([status, String(stderr), machine.calls()]).toEqual([1, expect.stringContaining("needs WSL"), []]);
});

test.for([
  ["wasm", /^wasm\//],
  ["web/tools", /^(wasm|web\/tools|models)\//],
] as const)("the scripts of %s import only from %s", ([folder, allowed]) => {
  const imported = sourceFiles([folder], /\.mjs$/).flatMap((file) =>
    [...readFileSync(join(ROOT, file), "utf8").matchAll(/(?:from |import\()"(\..+?)"/g)].map(([, path]) =>
      relative(ROOT, join(ROOT, dirname(file), path)),
    ),
  );
  expect(imported).not.toEqual([]);
  expect(imported.filter((file) => !allowed.test(file))).toEqual([]);
});

describe("the patch to Emscripten's threaded scripts", () => {
  async function shipped(script: string): Promise<string> {
    const [built, dist] = [temporaryFolder(), temporaryFolder()];
    writeFileSync(join(built, "core-threaded-plain.js"), script);
    await copyModules(dist, built);
    return readFileSync(join(dist, "core-threaded-plain.js"), "utf8");
  }

  test("takes out the top-level await", async () => {
    expect(await shipped("isPthread = (await import('worker_threads')).workerData === 'em-pthread';")).toBe(
      "isPthread = process.getBuiltinModule('worker_threads').workerData === 'em-pthread';",
    );
  });

  test("fails the build if it does not match", () =>
    expect(shipped("const { workerData } = await import('worker_threads');")).rejects.toThrow(
      "core-threaded-plain.js lacks the top-level await",
    ));
});

describe("clang-tidy's memory of a pass", () => {
  function key({ checkout = "a", flag = "-O1", inner = "", unrelated = "", file = "src/x/x.cc" }): string {
    const machine = new Machine();
    const top = join(machine.home, checkout);
    machine.write(`${checkout}/src/x/x.cc`, '#include "base/outer.h"');
    machine.write(`${checkout}/src/base/outer.h`, '#include "inner.h"');
    machine.write(`${checkout}/src/base/inner.h`, inner);
    machine.write(`${checkout}/src/base/unrelated.h`, unrelated);
    const source = join(top, "src/x/x.cc");
    const include = checkout.includes(" ") ? `"${top}/src"` : `${top}/src`;
    const database = [{ file: source, command: `em++ -I${include} ${flag} -c ${source}` }];
    return fingerprint(join(top, file), database, [], top);
  }

  test("holds in another checkout, and after a change elsewhere", () => {
    expect(key({ checkout: "b", unrelated: "int i;" })).toBe(key({}));
  });

  test.for(["a", "my code"])(
    "ends with a change of flags, or of a header at any depth, in %j",
    (checkout) => {
      expect(key({ checkout, flag: "-DX" })).not.toBe(key({ checkout }));
      expect(key({ checkout, inner: "int i;" })).not.toBe(key({ checkout }));
    },
  );

  test("is refused to a file that nothing compiles", () => {
    expect(() => key({ file: "src/x/y.cc" })).toThrow("No CMake target compiles");
  });
});
