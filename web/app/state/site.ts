import catalog from "../../../models/catalog.json";
import type { Offer } from "../../elements/state/shared-model.ts";

export interface Listed extends Offer {
  source: string;
  description: string;
  licence?: string;
  chat?: boolean;
}

/** The models that the page can offer. The first is the one it suggests. */
export interface Site {
  models: Listed[];
  autoload: boolean;
}

interface SiteFile {
  version?: unknown;
  model?: { name?: unknown; url?: unknown; bytes?: unknown };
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

/** Reads site.json, in which a site names a model of its own. */
export async function readSite(): Promise<Site> {
  const base = new URL("site.json", document.baseURI);
  const file = await fetchSiteFile(base);
  const { name, url, bytes } = file?.model ?? {};
  if (file?.version !== 1 || typeof name !== "string" || typeof url !== "string") {
    return { models: catalog.models, autoload: false };
  }
  const own: Listed = {
    name,
    source: new URL(url, base).href,
    bytes: typeof bytes === "number" ? bytes : undefined,
    description: "This site’s own copy.",
    chat: catalog.models.find((listed) => listed.name === name)?.chat,
  };
  const others = catalog.models.filter((listed) => listed.name !== name);
  return { models: [own, ...others], autoload: file.autoload === true };
}
