// What the scripts of stage.ts find in their page.
import * as completion from "@codemirror/autocomplete";
import * as commands from "@codemirror/commands";
import * as state from "@codemirror/state";
import * as view from "@codemirror/view";
import { type Completing, load } from "nextword";
import { autocomplete } from "nextword/codemirror";
import type { CompleteElement } from "../../../web/elements/complete-element.ts";
import { renderNote } from "./react-field.mjs";
import { editors } from "./real-editors.mjs";

const errors: string[] = [];
addEventListener("error", ({ message }) => errors.push(message));
addEventListener("unhandledrejection", ({ reason }) => errors.push(String(reason)));
for (const name of ["accept", "error"]) {
  addEventListener(`nextword-${name}`, (event) => {
    const { text, error } = (event as CustomEvent).detail;
    Reflect.get(globalThis, "heard").push([name, text ?? error.message]);
  });
}

/** Looks into shadow roots too. */
function find(selector: string, root: ParentNode = document): Element | undefined {
  const inner = [...root.querySelectorAll("*")].flatMap(({ shadowRoot }) => shadowRoot ?? []);
  return root.querySelector(selector) ?? inner.map((each) => find(selector, each)).find(Boolean);
}

async function nextFrames(): Promise<void> {
  for (let i = 0; i < 2; i++) await new Promise(requestAnimationFrame);
}

const sample = await load({ table: { "": { a: 1 } } });
const modelClass = Object.getPrototypeOf(sample);
const { complete } = modelClass;
sample.dispose();

/** Each call of `complete`, on any model, but for the one that fetches its code. */
const asked: { text: string; context?: string; suffix?: string }[] = [];
let latest: Completing = {};
let answers: Promise<unknown>[] = [];
modelClass.complete = function (text: string, options: Completing) {
  if (text === "" && options.maxTokens === 0) return complete.call(this, text, options);
  latest = options;
  asked.push({ text, context: options.context, suffix: options.suffix });
  const answer = complete.call(this, text, options);
  answers.push(answer);
  return answer;
};

/** Timers fire in order, so a request that was being held back has gone out before this one fires. */
async function settle(): Promise<void> {
  await nextFrames();
  await new Promise((resolve) => setTimeout(resolve, 50));
  await Promise.allSettled(answers);
  await nextFrames();
}

/** Elements with one table share one model, so this one keeps it loaded from test to test. */
async function keepLoaded(markup: string): Promise<void> {
  const holder = document.createElement("div");
  holder.hidden = true;
  holder.innerHTML = `${markup}<input id="kept">`;
  (holder.firstElementChild as CompleteElement).for = "kept";
  document.body.append(holder);
  await new Promise((resolve) => holder.addEventListener("nextword-load", resolve));
}

const { now } = Date;

/** Gives the errors that nothing caught. */
function endTest(): string[] {
  Reflect.deleteProperty(performance, "now");
  Date.now = now;
  asked.length = 0;
  answers = [];
  return errors.splice(0);
}

const codemirror = { ...completion, ...commands, ...state, ...view };
Object.assign(globalThis, {
  find,
  nextFrames,
  settle,
  keepLoaded,
  endTest,
  asked,
  lastOptions: () => ({ code: latest.code, corpus: latest.corpus }),
  renderNote,
  editors,
  load,
  autocomplete,
  codemirror,
});
