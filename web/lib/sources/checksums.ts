/** The catalog's hashes, and a way to compute one. This loads on demand, since most loads check no hash. */
import { sha256 } from "@noble/hashes/sha2.js";
import catalog from "../../../models/catalog.json" with { type: "json" };
import { node } from "../platform.ts";
import type { HubLocation } from "./resolve.ts";

export interface Hasher {
  update(bytes: Uint8Array): unknown;
  digest(): Uint8Array;
}

/** Web Crypto cannot hash a stream. */
export function createHasher(): Hasher {
  return node?.getBuiltinModule("node:crypto").createHash("sha256") ?? sha256.create();
}

/** The size and SHA-256 of a listed model's model.safetensors. */
export function catalogEntry(hub: HubLocation): { bytes: number; sha256: string } | undefined {
  return catalog.models.find((model) => model.source === `hf:${hub.repository}@${hub.revision}`);
}
