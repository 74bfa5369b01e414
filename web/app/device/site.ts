import catalog from "../../../models/catalog.json";
import { nameOf } from "../../elements/format.ts";
import type { Offer } from "../../elements/state/shared-model.ts";
import { versionFault } from "../../shared/format-version.ts";

export interface Listed extends Offer {
  source: string;
  description: string;
  licence?: string;
  chat?: boolean;
}

/** The models that the page can offer. The first is the one it suggests. */
export interface Site {
  models: Listed[];
  /** The site's own model. It is the first of `models`. */
  own?: Listed;
  /** A very small model, which loads without a click. It is among `models` too. */
  starter?: Listed;
  autoload: boolean;
}

interface SiteModel {
  name?: unknown;
  url?: unknown;
  bytes?: unknown;
  chat?: unknown;
}

/**
 * site.json, which `npm start` and `nextword site` write beside index.html. Each `url` is relative to it, and
 * without `autoload` the model waits for a click.
 */
interface SiteFile {
  version?: unknown;
  model?: SiteModel;
  starter?: SiteModel;
  autoload?: unknown;
}

async function fetchSiteFile(url: URL): Promise<SiteFile | undefined> {
  try {
    const response = await fetch(url);
    return response.ok ? await response.json() : undefined;
  } catch {
    // The file is optional, and some hosts answer for a missing one with a page of HTML.
    return undefined;
  }
}

function toListed(model: SiteModel | undefined, base: URL, description: string): Listed | undefined {
  const { name, url, bytes, chat } = model ?? {};
  if (typeof name !== "string" || typeof url !== "string") return undefined;
  return {
    name: name || nameOf(url),
    source: new URL(url, base).href,
    bytes: typeof bytes === "number" ? bytes : undefined,
    description,
    chat: typeof chat === "boolean" ? chat : catalog.models.find((listed) => listed.name === name)?.chat,
  };
}

/** Reads site.json, in which a site names a model of its own, and a starter. */
export async function readSite(): Promise<Site> {
  const base = new URL("site.json", document.baseURI);
  const fetched = await fetchSiteFile(base);
  const fault = fetched && versionFault(fetched.version, 1);
  if (fault) console.warn(`Nextword: ${base} is not used, since ${fault}.`);
  const file = fetched && !fault ? fetched : {};
  const main = toListed(file.model, base, "This site’s own copy.");
  const small = toListed(
    file.starter,
    base,
    "A tiny starter: its chances are real, but its writing is poor.",
  );
  const starter: Listed | undefined = small && { ...small, role: "starter" };
  const others = catalog.models.filter(({ name }) => name !== main?.name && name !== starter?.name);
  const [first, ...rest] = [main ?? [], others].flat();
  return {
    models: [first ?? [], starter ?? [], rest].flat(),
    own: main,
    starter,
    autoload: main !== undefined && file.autoload === true,
  };
}
