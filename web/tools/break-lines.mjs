// Node prints the line of source that an uncaught error comes from, and a minified line has tens of kilobytes.
import { parseSync, Visitor } from "rolldown/utils";

const WIDTH = 250;

/** @type {import("rolldown").Plugin} */
export const breakLines = {
  name: "break-lines",
  generateBundle(_options, files) {
    for (const file of Object.values(files)) if (file.type === "chunk") file.code = withShortLines(file.code);
  },
};

/**
 * Breaks only before a statement or a member, where a new line changes nothing.
 * @param {string} code
 */
function withShortLines(code) {
  /** @type {number[]} */
  const places = [];
  const noteBody = (/** @type {{body: {start: number}[]}} */ { body }) => {
    for (const { start } of body) places.push(start);
  };
  new Visitor({ Program: noteBody, BlockStatement: noteBody, ClassBody: noteBody }).visit(
    parseSync("bundle.js", code).program,
  );
  const lines = [];
  let start = 0;
  for (const place of places.sort((a, b) => a - b)) {
    if (place - start < WIDTH) continue;
    lines.push(code.slice(start, place));
    start = place;
  }
  return [...lines, code.slice(start)].join("\n");
}
