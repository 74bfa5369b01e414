import type { Http } from "./http.ts";
import { readText } from "./local-file.ts";
import { decodeLeniently, type HubLocation } from "./resolve.ts";

const LFS_POINTER_BYTES = 256;

interface RepositoryFile {
  rfilename: string;
  lfs?: { sha256: string };
}

/** The SHA-256 of a file on the hub. Only files in Git LFS have one. If it cannot be looked up, a warning says so. */
export async function publishedHash(
  http: Http,
  hub: HubLocation,
  url: string,
  listed: { sha256: string } | undefined,
): Promise<string | undefined> {
  const repository = `${hub.root}${hub.repository}`;
  const path = url.slice(`${repository}/resolve/${hub.revision}/`.length);
  if (listed && path === "model.safetensors") return listed.sha256;
  const pointer = await optionalText(http, `${repository}/raw/${hub.revision}/${path}`, LFS_POINTER_BYTES);
  if (pointer) return /^oid sha256:([\da-f]{64})$/m.exec(pointer)?.[1];
  // The API has a rate limit of its own.
  const file = (await repositoryFiles(http, hub)).find(
    ({ rfilename }) => rfilename === decodeLeniently(path),
  );
  http.throwIfAborted();
  if (!file) console.warn(`Nextword: the hub gave no SHA-256 for ${url}, so the download is not checked.`);
  return file?.lfs?.sha256;
}

/** The paths of a repository's files, for use in messages. */
export async function listRepository(http: Http, hub: HubLocation): Promise<string[]> {
  return (await repositoryFiles(http, hub)).map((file) => file.rfilename);
}

async function repositoryFiles(http: Http, hub: HubLocation): Promise<RepositoryFile[]> {
  const url = `${hub.root}api/models/${hub.repository}/revision/${hub.revision}?blobs=true`;
  try {
    return [...(JSON.parse(await optionalText(http, url)) as { siblings: RepositoryFile[] }).siblings];
  } catch {
    return [];
  }
}

/** Mirrors of the hub often serve nothing but the files themselves. */
async function optionalText(http: Http, url: string, end?: number): Promise<string> {
  const file = await http.open(url, "").catch(() => undefined);
  return file && !file.isHtml ? readText(file, end).catch(() => "") : "";
}
