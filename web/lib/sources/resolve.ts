import { invalid, NextwordError } from "../errors.ts";
import { node } from "../platform.ts";
import { catalogSource } from "./catalog.ts";

const DEFAULT_HUB = "https://huggingface.co/";
const HUB_NAME = /^hf:(\w[\w.-]*\/\w[\w.-]*)(?:@(refs\/pr\/\d+|\w[\w.%-]*))?(?:\/(.*))?$/;
const HUB_PAGE = /^(\w[\w.-]*\/\w[\w.-]*)(?:\/(tree|blob|resolve)\/([^/]+)(?:\/(.*))?|\/)?$/;

export interface HubLocation {
  /** The hub's address, with a final slash. */
  readonly root: string;
  readonly repository: string;
  /** As it appears in a URL. */
  readonly revision: string;
}

export interface UrlSource {
  readonly kind: "url";
  readonly url: string;
  /** What the cache lists. Loading it gives the same model. */
  readonly label: string;
  readonly hub?: HubLocation;
}

export interface PickedSource {
  readonly kind: "picked";
  /** Names travel apart, since Node drops them when it sends a File to a worker. */
  readonly files: readonly { readonly name: string; readonly blob: Blob }[];
}

/** Where a model is, as plain data that can be sent to a worker. */
export type ResolvedSource = UrlSource | PickedSource;

/** Runs on the caller's thread, since a worker does not know the page's address. */
export function resolveSource(
  source: string | URL | Blob | readonly File[],
  options: { readonly hubUrl?: string | undefined } = {},
): ResolvedSource {
  if (source instanceof URL) return resolveText(source.href, options.hubUrl);
  if (typeof source === "string" && source.trim())
    return resolveText(spelledOut(source.trim()), options.hubUrl);

  if (ArrayBuffer.isView(source) || source instanceof ArrayBuffer) {
    throw invalid("To load a model from bytes, pass new Blob([bytes]).");
  }
  const isList = typeof source === "object" && source !== null && Symbol.iterator in source;
  const blobs: unknown[] = isList ? [...source] : [source];
  if (blobs.length === 0 || !blobs.every((blob) => blob instanceof Blob)) {
    throw invalid(
      'The source must be a model\'s name, "hf:owner/name", a URL, a Blob, a list of Files or { table }.',
    );
  }
  try {
    structuredClone(blobs);
  } catch (cause) {
    throw invalid("A Blob from fs.openAsBlob() cannot be sent to a worker. Pass the file's path.", { cause });
  }
  return { kind: "picked", files: blobs.map((blob) => ({ name: (blob as File).name ?? "model", blob })) };
}

/** A folder on disk may well be named after its model, and may hold other weights, so it comes before the catalog. */
function spelledOut(text: string): string {
  return node?.getBuiltinModule("node:fs").existsSync(text) ? text : catalogSource(text);
}

function resolveText(text: string, hubUrl = DEFAULT_HUB): UrlSource {
  const root = toUrl(String(hubUrl)).replace(/\/?$/, "/");
  if (text.startsWith("hf:")) {
    const [, repository, revision = "main", path = ""] = HUB_NAME.exec(text) ?? [];
    const segments = path.split("/");
    if (!repository || segments.includes("..")) {
      throw invalid(`"${text}" is not of the form hf:owner/name[@revision][/file.gguf].`);
    }
    const hub = { root, repository, revision: revision.replaceAll("/", "%2F") };
    return onHub(hub, segments.map(encodeURIComponent).join("/"), text);
  }

  const url = toUrl(text);
  const [, repository, view, revision = "main", path = ""] =
    (url.startsWith(root) && HUB_PAGE.exec(url.slice(root.length).replace(/\?.*/, ""))) || [];
  if (!repository) return { kind: "url", url, label: url };
  const source = onHub({ root, repository, revision }, path, url);
  if (view === "blob") {
    throw new NextwordError(
      "bad-model",
      `${url} is an HTML page about the file. Load ${source.url} instead.`,
    );
  }
  return source;
}

function onHub(hub: HubLocation, path: string, label: string): UrlSource {
  return { kind: "url", url: `${hub.root}${hub.repository}/resolve/${hub.revision}/${path}`, label, hub };
}

function toUrl(text: string): string {
  // One letter before the colon is a Windows drive.
  if (node && !/^[a-z][a-z\d+.-]+:/i.test(text))
    return node.getBuiltinModule("node:url").pathToFileURL(text).href;

  let url: URL;
  try {
    url = new URL(text, globalThis.document?.baseURI ?? globalThis.location?.href);
  } catch (cause) {
    throw invalid(`"${text}" is not a URL.`, { cause });
  }
  if (url.username || url.password) throw invalid("A model's URL cannot hold a user name or password.");
  url.hash = "";
  return url.href;
}

export function decodeLeniently(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
