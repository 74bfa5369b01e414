import catalog from "../../../models/catalog.json" with { type: "json" };
import type { Http } from "./http.ts";
import { readText } from "./local-file.ts";
import type { HubLocation } from "./resolve.ts";

const LFS_POINTER_BYTES = 256;

export function catalogEntry(hub: HubLocation | undefined): { bytes: number; sha256: string } | undefined {
  return hub && catalog.models.find((model) => model.source === `hf:${hub.repository}@${hub.revision}`);
}

/** The SHA-256 of a file on the hub, where the catalog or the file's Git LFS pointer gives it. */
export async function publishedHash(http: Http, hub: HubLocation, url: string): Promise<string | undefined> {
  const repository = `${hub.root}${hub.repository}`;
  const path = url.slice(`${repository}/resolve/${hub.revision}/`.length);
  const listed = path === "model.safetensors" && catalogEntry(hub);
  if (listed) return listed.sha256;
  const pointer = await optionalText(http, `${repository}/raw/${hub.revision}/${path}`, LFS_POINTER_BYTES);
  return /^oid sha256:([\da-f]{64})$/m.exec(pointer)?.[1];
}

/** The paths of a repository's files, for use in messages. */
export async function listRepository(http: Http, hub: HubLocation): Promise<string[]> {
  const text = await optionalText(http, `${hub.root}api/models/${hub.repository}/revision/${hub.revision}`);
  try {
    return (JSON.parse(text) as { siblings: { rfilename: string }[] }).siblings.map((file) => file.rfilename);
  } catch {
    return [];
  }
}

/** Mirrors of the hub often serve nothing but the files themselves. */
async function optionalText(http: Http, url: string, end?: number): Promise<string> {
  const file = await http.open(url, "").catch(() => undefined);
  return file ? readText(file, end) : "";
}
