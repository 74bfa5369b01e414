// This build against another, at what people do most, in one table.
import type { Browser, BrowserContext } from "playwright-core";
import { Lab, type Tab } from "./lab.ts";
import { interleave, printTable, type Row, type Trials } from "./measure.ts";
import type { Task } from "./page/tasks.ts";
import { OTHER_BUILD } from "./runtime.ts";
import { serialShare } from "./serial-share.ts";
import type { Settings } from "./settings.ts";

const LONG_PROMPT = 4096;
/** A tab keeps its luck with memory, which is worth some percent, so each build gets a new one this often. */
const ROUNDS_IN_TAB = 3;
/** A profile takes so long that it evens out the machine's changes by itself. */
const FEW_ROUNDS = 3;

export async function versus(lab: Lab, settings: Settings): Promise<void> {
  const builds = settings.otherBuild ? ["nextword", OTHER_BUILD] : ["nextword"];
  const { rounds, decode, prefill } = settings;

  function compare(
    name: string,
    unit: string,
    trial: (build: string) => Promise<number>,
    count: number,
  ): Promise<Row[]> {
    const other = `${name}, other build`;
    const trials: Trials = Object.fromEntries(
      builds.map((build) => [build === OTHER_BUILD ? other : name, () => trial(build)]),
    );
    return interleave(count, unit, trials, other);
  }

  async function speedsInNewTabs(
    url: string,
    threads: number,
    long: boolean,
    rounds: number,
  ): Promise<Row[]> {
    const tabs: Record<string, Tab> = {};
    for (const build of builds) {
      tabs[build] = await lab.openTab();
      await tabs[build].call("loadBuild", build, url, threads);
    }
    const rows: Row[] = [];
    async function time(name: string, task: Task, tokens: number, count = rounds): Promise<void> {
      const trial = (build: string): Promise<number> => tabs[build].call("tokensPerSecond", task, tokens);
      rows.push(...(await compare(name, "tokens/s", trial, count)));
    }
    await time("stream with top-p", "stream", decode);
    await time("generate with top-p", "generate", decode);
    await time("copying a passage", "copy", decode);
    await time("a session's steps", "steps", Math.ceil(decode / 2));
    await time("4 streams at once", "fourStreams", 4 * Math.ceil(decode / 4));
    if (prefill > 0) await time(`prefill of ${prefill}`, "prefill", prefill);
    if (prefill > 0 && long) await time(`prefill of ${LONG_PROMPT}`, "prefill", LONG_PROMPT, 1);
    for (const tab of Object.values(tabs)) await tab.close();
    return rows;
  }

  async function speeds(url: string, threads: number, long: boolean): Promise<Row[]> {
    const all: Row[] = [];
    for (let left = rounds; left > 0; left -= ROUNDS_IN_TAB) {
      const rows = await speedsInNewTabs(url, threads, long, Math.min(left, ROUNDS_IN_TAB));
      for (const [i, row] of rows.entries())
        all[i] = { ...row, samples: [...(all[i]?.samples ?? []), ...row.samples] };
    }
    return all;
  }

  /** It takes a browser of its own, as a profile shows no function that V8 has inlined. */
  async function serialShares(file: string): Promise<Row[]> {
    const own = await Lab.open("chromium", [], settings.otherBuild, ["--js-flags=--no-wasm-inlining"]);
    const browser = (own.browser as BrowserContext).browser() as Browser;
    const trial = (build: string): Promise<number> =>
      own.inTab(async (tab) => {
        await tab.call("loadBuild", build, own.urlOf(file), 2);
        const devtools = await browser.newBrowserCDPSession();
        return 100 * (await serialShare(devtools, () => tab.call("tokensPerSecond", "stream", 2 * decode)));
      });
    return compare("share of a stream on one thread", "%", trial, FEW_ROUNDS).finally(() => own.close());
  }

  for (const [index, [label, file]] of [...settings.files].entries()) {
    const url = lab.urlOf(file);
    for (const threads of settings.threads) {
      const rows = await speeds(url, threads, index === 0 && threads === Math.max(...settings.threads));
      const start = (build: string): Promise<number> =>
        lab.inTab((tab) => tab.call("timeFirstToken", build, url, threads));
      if (threads === 2)
        rows.push(
          ...(await compare("from the cache to a token", "ms", start, rounds)),
          ...(await serialShares(file)),
        );
      printTable(`Default options, ${label}, ${threads} thread${threads > 1 ? "s" : ""}`, rows);
    }
  }
}
