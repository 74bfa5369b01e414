import { expect, test } from "vitest";
import { eventually } from "../explorer/support.ts";
import { type BrowserName, type Stage, TABLE } from "./stage.ts";

export function codeMirrorTests(stage: Stage, browser: BrowserName): void {
  /** `|` marks the cursor. */
  async function open(text: string, options = "{}", more = "[]"): Promise<void> {
    await stage.set(`<style>.cm-editor { width: 300px; height: 120px } .cm-content { color: #00f; font-size: 18px }</style>
      <div id="parent"></div><button>Next</button>`);
    await stage.run(`const { Compartment, EditorView, history, historyKeymap, indentWithTab, keymap } = codemirror;
      globalThis.model ??= load({ table: ${JSON.stringify(TABLE)} });
      globalThis.slot = new Compartment();
      globalThis.editor?.destroy();
      globalThis.editor = new EditorView({
        parent: find("#parent"),
        doc: ${JSON.stringify(text.replace("|", ""))},
        selection: { anchor: ${text.indexOf("|")} },
        extensions: [history(), keymap.of([...historyKeymap, indentWithTab]), slot.of(autocomplete(model, ${options})), ${more}],
      });
      editor.focus();
      model.then(() => {})`);
  }
  const doc = () => stage.run("editor.state.doc.toString()");

  test("Tab accepts, a word can be taken, and undo takes back each by itself", async () => {
    await open("On th|", "{ onAccept: (text) => heard.push(text) }");
    await stage.page.keyboard.type("e");
    await stage.suggests(" mat all day");
    expect(await doc()).toBe("On the");
    const { red, blue } = await stage.ink();
    expect(red.left).toBeGreaterThan(blue.right);
    await stage.page.keyboard.type(" m");
    await stage.press("Control+ArrowRight", "Tab");
    expect([await doc(), await stage.events()]).toEqual(["On the mat all day", ["at", " all day"]]);
    await stage.press("Control+z");
    expect(await doc()).toBe("On the mat");
  });

  test("in mid-line the text moves aside, and the model is told of it and of the context", async () => {
    await open("On his|, ok", `{ context: () => "From Ann" }`);
    await stage.suggests(" laptop");
    expect(await stage.run("asked.at(-1)")).toEqual({ text: "On his", context: "From Ann", suffix: ", ok" });
    const shown = await stage.ink();
    expect(shown.blue.right).toBeGreaterThan(shown.red.right);
    await stage.press("Escape");
    const bare = await stage.ink();
    expect(bare.red.count).toBe(0);
    expect(shown.blue.count / bare.blue.count).toBeGreaterThan(0.9);
  });

  test("past the editor's edge it is a bubble", async () => {
    await open("It sat and it sat on the|");
    await stage.suggests(" mat all day");
    expect(await stage.form()).toBe("bubble");
    const { red, blue } = await stage.ink();
    expect(red.top).toBeGreaterThan(blue.bottom);
    await stage.press("Tab");
    expect(await doc()).toBe("It sat and it sat on the mat all day");
  });

  test("it does not push the rest of the line out of sight, and then leaves the editor in peace", async () => {
    await stage.run("performance.now = () => 0");
    await open("On his|, it sat and sat");
    await stage.suggests(" laptop");
    expect(await stage.form()).toBe("bubble");
    await stage.settle();
    expect(await stage.run("const { state } = editor; nextFrames().then(() => editor.state === state)")).toBe(
      true,
    );
  });

  test("it wraps where the editor does", async () => {
    await open("It sat and it sat on the|", "{}", "EditorView.lineWrapping");
    await stage.suggests(" mat all day");
    expect(await stage.form()).toBe("inline");
  });

  test("Tab is the editor's while the cursor is out of sight", async () => {
    await open(`${"line\n".repeat(9)}On the|`);
    await stage.run("editor.scrollDOM.scrollTop = 0");
    await stage.settle();
    expect((await stage.ink()).red.count).toBe(0);
    await stage.press("Tab");
    expect(await doc()).toMatch(/\n {2}On the$/);
  });

  test("after Escape, Tab leaves an editor that indents with it", async () => {
    await open("On the|");
    await stage.suggests(" mat all day");
    await stage.run("globalThis.now = Date.now; Date.now = () => 1");
    await stage.press("Escape", "Tab");
    await stage.run("Date.now = now; 0");
    expect([await doc(), await stage.run("document.activeElement.textContent")]).toEqual(["On the", "Next"]);
  });

  test("a read-only editor gets none, and taking the extension out leaves nothing behind", async () => {
    await open("On the|", "{}", "codemirror.EditorState.readOnly.of(true)");
    await stage.settle();
    expect(await stage.run("asked")).toEqual([]);
    await open("On the|");
    await stage.suggests(" mat all day");
    await stage.run("editor.dispatch({ effects: slot.reconfigure([]) })");
    expect([await stage.ghost(), await stage.run(`Boolean(find(".nextword-overlay"))`)]).toEqual(["", false]);
  });

  test.runIf(browser === "Chromium")("an input method composes undisturbed", async () => {
    await open("On the|");
    await stage.suggests(" mat all day");
    const input = await stage.page.createCDPSession();
    for (const text of [" ", " m"])
      await input.send("Input.imeSetComposition", {
        text,
        selectionStart: text.length,
        selectionEnd: text.length,
      });
    await stage.suggests("");
    await input.send("Input.insertText", { text: " la" });
    await stage.suggests("ptop");
    expect(await doc()).toBe("On the la");
  });

  test("a request that fails is reported once", async () => {
    await open("On the|", "{ maxTokens: -1, onError: (error) => heard.push(error.message) }");
    await eventually(() => stage.events()).toEqual([expect.stringContaining("maxTokens")]);
    await stage.page.keyboard.type(" m");
    await stage.settle();
    expect(await stage.events()).toHaveLength(1);
  });
}
