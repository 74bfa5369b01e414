// Writes docs/reference.md from the comments of the package's public declarations, and from the command's help.
// TypeDoc would do this, but it needs the compiler API that TypeScript 7 no longer has.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseSync } from "rolldown/utils";
import { outputOf, root } from "../../wasm/toolchain/system.mjs";

/**
 * @typedef {any} Node A node of the parser's ESTree.
 * @typedef {{ file: string, text: string, body: Node[], comments: Node[] }} Module
 * @typedef {{ module: Module, name: string, kind: string, node: Node, start: number }} Declaration
 */

const PAGE = join(root, "docs/reference.md");
const INTRODUCTION = `# Reference

This page lists every function, option, field and limit. If you are new to Nextword, start with [the guide](guide.md).
\`npm run reference\` makes it from the comments in the source, which your editor also shows, so do not edit it by hand.`;

/** @type {Record<string, string>} */
const KINDS = {
  FunctionDeclaration: "function",
  VariableDeclaration: "const",
  ClassDeclaration: "class",
  TSInterfaceDeclaration: "interface",
  TSTypeAliasDeclaration: "type",
};

/** @type {Map<string, Module>} */
const modules = new Map();

/** @param {string} file */
function moduleAt(file) {
  let module = modules.get(file);
  if (!module) {
    const text = readFileSync(file, "utf8");
    const { program, comments } = parseSync(file, text);
    module = { file, text, body: program.body, comments };
    modules.set(file, module);
  }
  return module;
}

/**
 * The module that an import or export names, if it is one of ours.
 * @param {Module} module
 * @param {Node} statement
 */
function sourceOf({ file }, { source }) {
  if (source?.value === "nextword") return moduleAt(join(root, "web/lib/index.ts"));
  return /^\..*\.ts$/.test(source?.value) ? moduleAt(join(dirname(file), source.value)) : undefined;
}

/**
 * What a statement declares, imports or passes on, by its names there.
 * @param {Module} module
 * @param {Node} statement
 */
function* namesIn(module, statement) {
  const node = statement.declaration ?? statement;
  const name = (node.declarations?.[0] ?? node).id?.name;
  const kind = KINDS[node.type];
  const source = sourceOf(module, statement);
  if (kind) yield { name, find: () => ({ module, name, kind, node, start: statement.start }) };
  else if (source && statement.type === "ExportAllDeclaration") yield* namesOf(source, "Export");
  else if (source) {
    for (const { imported, local, exported = local } of statement.specifiers)
      yield { name: exported.name, find: () => resolve(source, (imported ?? local).name) };
  }
}

/**
 * The names of a module's statements, or of those that start with this keyword.
 * @param {Module} module
 * @param {"Export" | "Import" | ""} keyword
 * @returns {{ name: string, find(): Declaration | undefined }[]}
 */
function namesOf(module, keyword = "") {
  return module.body
    .filter(({ type }) => type.startsWith(keyword))
    .flatMap((each) => [...namesIn(module, each)]);
}

/**
 * @param {Module} module
 * @param {string} name
 * @returns {Declaration | undefined}
 */
function resolve(module, name) {
  return namesOf(module)
    .find((each) => each.name === name)
    ?.find();
}

/**
 * The Markdown of the doc comment that ends just before `start`.
 * @param {Module} module
 * @param {number} start
 * @returns {string}
 */
function commentAt({ text, comments }, start) {
  const comment = comments.findLast(({ end }) => end <= start);
  if (!comment?.value.startsWith("*") || text.slice(comment.end, start).trim()) return "";
  return comment.value.replace(/^ *\* ?/gm, "").trim();
}

/**
 * A declaration or a member without its body or value.
 * @param {Module} module
 * @param {Node} node
 */
function signatureOf({ text }, node) {
  const rest = node.body ?? node.value?.body ?? node.value ?? node.declarations?.[0].init;
  return text
    .slice(node.start, rest?.start ?? node.end)
    .replace(/^((declare|abstract|async) )+|[\s=;]+$/g, "");
}

/**
 * @param {Module} module
 * @param {Node} member
 */
function isPublic(module, member) {
  const isHidden = member.key?.type === "PrivateIdentifier" || member.accessibility || member.static;
  const saysNothing = member.kind === "constructor" && member.value.params.length === 0;
  return (
    !isHidden && !saysNothing && !member.override && !commentAt(module, member.start).includes("@internal")
  );
}

/**
 * What a class or an interface extends. A parent that is marked `@hidden`, or is made from such a type, gives way to
 * its own parents. (`@internal` would also strip it from the package's types, which need it.)
 * @param {Module} module
 * @param {Node} node
 * @returns {string[]}
 */
function parentsOf(module, node) {
  /** @type {Node[]} */
  const parents = node.superClass ? [node.superClass] : (node.extends ?? []);
  return parents.flatMap(({ start, end }) => {
    const code = module.text.slice(start, end);
    const hidden = (code.match(/\w+/g) ?? [])
      .map((word) => resolve(module, word))
      .find((each) => each && commentAt(each.module, each.start).startsWith("@hidden"));
    return hidden ? parentsOf(hidden.module, hidden.node) : [code];
  });
}

/**
 * @param {Module} module
 * @param {Node} node
 */
function headingOf(module, node) {
  const signature = signatureOf(module, node);
  const parent = node.superClass ?? node.extends?.[0];
  if (!parent) return signature;
  const own = signature.slice(
    0,
    signature.lastIndexOf(module.text.slice(parent.start, node.body.start).trim()),
  );
  const parents = parentsOf(module, node).join(", ");
  return parents ? own + parents : own.replace(/\s+extends\s+$/, "");
}

/** @param {Declaration} declaration */
function linkFor({ kind, name }) {
  return `[\`${name}\`](#${kind}-${name.toLowerCase()})`;
}

/**
 * What a program can call comes before the types.
 * @param {Declaration} declaration
 */
function sortKey({ kind, name }) {
  return `${kind === "interface" || kind === "type" ? 2 : 1} ${name.toLowerCase()}`;
}

/** @param {string} code */
function onOneLine(code) {
  return code
    .replace(/\/\*.*?\*\//gs, "")
    .replace(/\(\n\s*/g, "(")
    .replace(/,\n\s*\)/g, ")")
    .replace(/\s+/g, " ");
}

/**
 * @param {Declaration} declaration
 * @param {(mentioned: Declaration) => void} onMention
 */
function entryFor({ module, name, kind, node, start }, onMention) {
  const linkTo = (/** @type {string} */ word) => {
    const target = resolve(module, word);
    if (target) onMention(target);
    return target && linkFor(target);
  };
  /** The comment, and links to the types that the code mentions. */
  const describe = (/** @type {number} */ at, /** @type {string} */ code) => {
    const comment = commentAt(module, at)
      .replace(/{@link (\w+)}/g, (_, word) => linkTo(word) ?? `\`${word}\``)
      .replace(/\bdocs\/([\w-]+\.md)/g, "[$1]($1)");
    const words = new Set(onOneLine(code).match(/\b[A-Z][a-z]\w*/g));
    const links = [...words].flatMap((word) => (word !== name && linkTo(word)) || []);
    const gap = comment.includes("\n\n") ? "\n\n" : "\n";
    return [comment, links.length > 0 && `See ${links.join(", ")}.`].filter(Boolean).join(gap);
  };
  const signature = headingOf(module, node);
  const parts = [`### ${kind} ${name}`];
  if (signature !== `${kind} ${name}`) parts.push(`\`\`\`ts\n${signature}\n\`\`\``);
  parts.push(describe(start, signature));
  /** @type {Node[]} */
  const members = kind === "class" || kind === "interface" ? node.body.body : [];
  const items = members
    .filter((member) => isPublic(module, member))
    .map((member) => {
      const code = onOneLine(signatureOf(module, member));
      const description = describe(member.start, code).replace(/\n(?=.)/g, "\n  ");
      return `- \`${code}\`${description && `\\\n  ${description}`}`;
    });
  return [...parts, items.join("\n")].filter(Boolean).join("\n\n");
}

/** A section for each of the package's entries: what it exports, and then what those mention. */
function librarySections() {
  const { name: packageName, exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const listed = new Set();
  return Object.entries(exports).flatMap(([path, { types }]) => {
    if (!types) return [];
    const module = moduleAt(join(root, types.replace("dist/types", "web").replace(/\.d\.ts$/, ".ts")));
    /** @type {Declaration[]} */
    const queue = [];
    const add = (/** @type {Declaration | undefined} */ declaration) => {
      if (!declaration || listed.has(declaration.node)) return;
      listed.add(declaration.node);
      queue.push(declaration);
    };
    // The elements' entry exports nothing. It defines the classes that it imports.
    const exported = namesOf(module, "Export");
    for (const { find } of exported.length > 0 ? exported : namesOf(module, "Import")) add(find());
    const entries = new Map();
    for (const declaration of queue) entries.set(declaration, entryFor(declaration, add));
    queue.sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
    const parts = [queue.map(linkFor).join(" ·\n"), ...queue.map((each) => entries.get(each))];
    return [{ title: packageName + path.slice(1), text: parts.join("\n\n") }];
  });
}

function commandSection() {
  const help = (/** @type {string[]} */ ...command) =>
    outputOf(process.execPath, [join(root, "dist/cli.js"), ...command, "--help"]);
  const block = (/** @type {string} */ text) => `\`\`\`text\n${text}\n\`\`\``;
  const names = help().match(/(?<=^ {2})[a-z]+/gm) ?? [];
  const entries = names.map((name) => `### nextword ${name}\n\n${block(help(name))}`);
  return { title: "The command", text: [block(help()), ...entries].join("\n\n") };
}

function reference() {
  const sections = [...librarySections(), commandSection()];
  const anchorOf = (/** @type {string} */ title) => title.toLowerCase().replace("/", "").replace(" ", "-");
  const contents = sections.map(({ title }) => `- [${title}](#${anchorOf(title)})`).join("\n");
  return `${[INTRODUCTION, contents, ...sections.map(({ title, text }) => `## ${title}\n\n${text}`)].join("\n\n")}\n`;
}

export function writeReference() {
  writeFileSync(PAGE, reference());
}

export function checkReference() {
  if (readFileSync(PAGE, "utf8") !== reference())
    throw new Error("docs/reference.md is out of date. Run `npm run reference`.");
}
