import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Frame, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { launchWholeChromium, openLibraryPage } from "../support/browser.ts";
import { start } from "../support/cli.ts";
import { headersWith } from "../support/docs.ts";
import { LLAMA_GGUF_PATH } from "../support/model-host.ts";
import { expectWorks, runInPage } from "../support/page-model.ts";
import { DIST, ROOT } from "../support/paths.ts";
import { type ServerOptions, startServer } from "../support/server.ts";

const MODEL = "/fixtures/models/llama/model-f32.gguf";
const PAGE = '<!doctype html><title>Test</title><script type="module" src="/main.js"></script>';

let browser: Browser;
beforeAll(async () => {
  browser = await launchWholeChromium(["--enable-blink-features=ForceEagerMeasureMemory"]);
});
afterAll(() => browser.close());

async function origin(options: ServerOptions): Promise<string> {
  const server = await startServer(options);
  onTestFinished(() => server.close());
  return server.url;
}

/** A site whose page has no inline script, and takes the library from `library`. */
function site(options: ServerOptions, library = ""): Promise<string> {
  const script = `import * as library from "${library}/dist/index.js"; globalThis.nextword = library;`;
  return origin({ ...options, pages: { "/": PAGE, "/main.js": script, ...options.pages } });
}

async function visit(url: string): Promise<Page> {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  await page.goto(url);
  return page;
}

function policy(text: string): ServerOptions {
  return { isolated: true, headers: { "Content-Security-Policy": text } };
}

test("a host without isolation headers gets one thread", async () => {
  await expectWorks(runInPage(await visit(await site({})), MODEL), { threads: 1 });
});

/** A site that sends `headers` with its page, and not with the library's scripts. */
async function visitWithPageHeaders(headers: Record<string, string>): Promise<Page> {
  const url = `${await site({})}/`;
  const page = await visit("about:blank");
  await page.route(url, (route) => route.fulfill({ headers, contentType: "text/html", body: PAGE }));
  await page.goto(url);
  return page;
}

describe("the manual's headers for threads", () => {
  test.each(["Cross-Origin-Embedder-Policy", "Document-Isolation-Policy"])("work, with %s", async (name) => {
    await expectWorks(runInPage(await visit(await site({ headers: headersWith(name) })), MODEL), {
      threads: 2,
    });
  });

  test("need only be on the page, with Document-Isolation-Policy", async () => {
    const page = await visitWithPageHeaders(headersWith("Document-Isolation-Policy"));
    await expectWorks(runInPage(page, MODEL), { threads: 2 });
  });

  test("must be on the scripts too, with Cross-Origin-Embedder-Policy, and the error says so", async () => {
    const page = await visitWithPageHeaders(headersWith("Cross-Origin-Embedder-Policy"));
    expect((await runInPage(page, MODEL)).error?.message).toContain("Cross-Origin-Embedder-Policy");
  });

  test("work in a cross-origin iframe, with Document-Isolation-Policy", async () => {
    const inner = await site({ headers: headersWith("Document-Isolation-Policy") });
    const frame = `<iframe src="${inner.replace("localhost", "127.0.0.1")}"></iframe>`;
    const page = await visit(await origin({ pages: { "/": frame } }));
    await expectWorks(runInPage(page.frames()[1] as Frame, MODEL), { threads: 2 });
  });
});

test("a cross-origin iframe gets one thread", async () => {
  const inner = (await site({ isolated: true })).replace("localhost", "127.0.0.1");
  const page = await visit(await origin({ pages: { "/": `<iframe src="${inner}"></iframe>` } }));
  await expectWorks(runInPage(page.frames()[1] as Frame, MODEL), { threads: 1 });
});

test.each([true, false])(
  "the library runs from another origin, on a page with isolated: %s",
  async (isolated) => {
    const page = await visit(await site({ isolated }, await origin({ cors: true })));
    await expectWorks(runInPage(page, MODEL), { threads: isolated ? 2 : 1, cached: true });
  },
);

test("shared memory that is refused leaves one thread", async () => {
  const refuse = `WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
    construct(Memory, [limits]) { if (limits.shared) throw new RangeError("Out of memory"); return new Memory(limits); },
  });`;
  const pages = { "/dist/worker.js": refuse + readFileSync(join(DIST, "worker.js"), "utf8") };
  await expectWorks(runInPage(await visit(await site({ isolated: true, pages })), MODEL), { threads: 1 });
});

describe("a Content-Security-Policy", () => {
  test("as the guide gives it allows threads, and the quantizer", async () => {
    const [text = ""] = Object.values(headersWith("Content-Security-Policy"));
    expect(text).toContain("default-src 'self'");
    const page = await visit(await site(policy(text)));
    await expectWorks(runInPage(page, MODEL), { threads: 2 });
    const converted = await runInPage(page, "/fixtures/models/llama/");
    expect(converted.error).toBeUndefined();
    expect(converted.ids?.length).toBeGreaterThan(0);
  });

  test.each([
    ["default-src 'self'", "'wasm-unsafe-eval'"],
    ["script-src 'self' 'wasm-unsafe-eval'; worker-src 'none'", "worker-src"],
    ["script-src 'self' 'wasm-unsafe-eval'; connect-src 'none'", "connect-src"],
    ["require-trusted-types-for 'script'", "require-trusted-types-for"],
  ])("of %s gets an error that names %s", async (text, directive) => {
    const { error } = await runInPage(await visit(await site(policy(text))), MODEL);
    expect(error?.message).toContain(directive);
  });

  test("needs blob: in worker-src for a library on another origin, and says so", async () => {
    const cdn = await origin({ cors: true });
    const base = `default-src 'self' ${cdn}; script-src 'self' ${cdn} 'wasm-unsafe-eval'`;
    const { error } = await runInPage(await visit(await site(policy(base), cdn)), MODEL);
    expect(error).toMatchObject({
      code: "environment",
      message: expect.stringContaining("blob: in worker-src"),
    });
    const page = await visit(await site(policy(`${base}; worker-src blob: ${cdn}`), cdn));
    await expectWorks(runInPage(page, MODEL), { threads: 2 });
  });

  test("that forbids the model's origin is named", async () => {
    const page = await visit(await site(policy("connect-src 'self'")));
    expect((await runInPage(page, (await origin({ cors: true })) + MODEL)).error?.message).toContain(
      "connect-src",
    );
  });
});

describe("loading and disposing many times", () => {
  test("ends the workers, frees their memory, and rejects later calls", async () => {
    const page = await openLibraryPage(browser, await origin({ isolated: true }));
    onTestFinished(() => page.close());
    const cycle = (): Promise<string> =>
      page.evaluate(async (source) => {
        const model = await nextword.load(source, { threads: 2 });
        await model.generate("The", { maxTokens: 2 });
        model.dispose();
        return model.generate("The").then(String, (error) => error.code);
      }, MODEL);
    const settledBytes = async (): Promise<number> => {
      await vi.waitUntil(() => page.workers().length === 0, 60_000);
      return page.evaluate("performance.measureUserAgentSpecificMemory().then(({ bytes }) => bytes)");
    };
    await cycle();
    const before = await settledBytes();
    for (let round = 0; round < 8; round++) expect(await cycle()).toBe("disposed");
    expect(await settledBytes()).toBeLessThan(before + 1e6);
  });

  test("lets Node exit by itself, even with a model that is never disposed of", async () => {
    const script = `import { load } from "nextword";
      for (let round = 0; round < 3; round++) {
        const model = await load(process.argv[1], { threads: 2 });
        console.log((await model.generate("The", { maxTokens: 2, ignoreEos: true })).steps.length);
        if (round < 2) model.dispose();
      }`;
    const run = start(process.execPath, ["--input-type=module", "-e", script, LLAMA_GGUF_PATH], ROOT);
    onTestFinished(() => void run.child.kill());
    expect(await run.ended).toEqual({ code: 0, stdout: "2\n2\n2\n", stderr: "" });
  });
});
