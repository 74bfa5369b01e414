import { createElement, Fragment, useState } from "react";
import { createRoot } from "react-dom/client";

/** @param {{ kind: string }} props */
function Note({ kind }) {
  const [text, setText] = useState("");
  const field =
    kind === "contenteditable"
      ? createElement("div", {
          id: "field",
          contentEditable: true,
          onInput: (event) => setText(event.currentTarget.textContent),
        })
      : createElement(kind, {
          id: "field",
          value: text,
          onChange: (/** @type {{ target: HTMLTextAreaElement }} */ event) => setText(event.target.value),
        });
  return createElement(Fragment, null, field, createElement("output", null, text));
}

/** @param {Element} parent @param {string} kind */
export function renderNote(parent, kind) {
  createRoot(parent).render(createElement(Note, { kind }));
}
