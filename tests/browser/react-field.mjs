import { createElement, Fragment, useState } from "react";
import { createRoot } from "react-dom/client";

function Note() {
  const [text, setText] = useState("");
  const field = createElement("textarea", {
    id: "note",
    value: text,
    onChange: (/** @type {{ target: HTMLTextAreaElement }} */ event) => setText(event.target.value),
  });
  return createElement(Fragment, null, field, createElement("output", null, text));
}

createRoot(document.body.appendChild(document.createElement("div"))).render(createElement(Note));
