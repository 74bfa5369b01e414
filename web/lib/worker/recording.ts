/** Checks a recording's header, and hands its body to the core. src/model/recording.h has the format. */
import type { Model } from "#core";
import { versionFault } from "../../shared/format-version.ts";
import { toHex } from "../cache/entries.ts";
import { NextwordError } from "../errors.ts";
import type { Hasher } from "../sources/checksums.ts";
import type { ModelInfo, RecordingInfo } from "../types.ts";
import type { Core } from "./core.ts";
import { importOnDemand } from "./on-demand.ts";
import { unwrap } from "./unwrap.ts";

export const RECORDING_VERSION = 1;
/** No GGUF file, and no UTF-8 text, starts with this. */
export const RECORDING_FIRST_BYTE = 0x8d;
export const RECORDING_MAGIC = "nextword";
export const MAX_RECORDING_BYTES = 64e6;
/** The first byte, the magic and the checksum. */
const SEAL_BYTES = 25;
const LINE_BREAK = 10;

export interface RecordingHeader
  extends Omit<RecordingInfo, "vocabSize">,
    Pick<ModelInfo, "name" | "quantization"> {
  version: number;
}

export interface Loaded {
  model: Model;
  /** What the core's own facts lack. */
  info?: Partial<ModelInfo>;
}

export function checksum(content: Uint8Array, sha256: Hasher): string {
  sha256.update(content);
  return toHex(sha256.digest()).slice(0, 16);
}

function parseHeader(text: string): Partial<RecordingHeader> {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return {};
  }
}

/** Gathers a recording as it arrives. */
export class RecordingLoader {
  readonly #chunks: Uint8Array<ArrayBuffer>[] = [];
  #size = 0;

  feed(chunk: Uint8Array): void {
    this.#size += chunk.length;
    if (this.#size > MAX_RECORDING_BYTES)
      throw new NextwordError("bad-model", "The file is over 64 MB, which no recording is.");
    this.#chunks.push(new Uint8Array(chunk));
  }

  async finish(core: Core): Promise<Loaded> {
    const { createHasher } = await importOnDemand("checksums");
    const file = new Uint8Array(await new Blob(this.#chunks).arrayBuffer());
    const textOf = (start: number, end: number): string =>
      new TextDecoder().decode(file.subarray(start, end));
    const damaged = new NextwordError("bad-model", "The recording is damaged or cut off. Get it again.");
    const own = checksum(file.subarray(SEAL_BYTES), createHasher());
    if (textOf(1, SEAL_BYTES) !== RECORDING_MAGIC + own) throw damaged;

    const bodyStart = file.indexOf(LINE_BREAK) + 1;
    const header = parseHeader(textOf(SEAL_BYTES, bodyStart));
    const { version, name, quantization, fingerprint, prompts, seeds } = header;
    const fault = version && versionFault(version, RECORDING_VERSION);
    if (fault) throw new NextwordError("unsupported", `The recording cannot be read: ${fault}.`);
    const texts = Array.isArray(prompts) && [name, quantization, fingerprint, ...prompts];
    if (!version || !texts || texts.some((text) => typeof text !== "string")) throw damaged;
    if (!Array.isArray(seeds) || seeds.some((seed) => seed !== seed >>> 0)) throw damaged;

    const model = unwrap(core.module.makeRecording(file.subarray(bodyStart)));
    const recording = {
      prompts,
      seeds,
      fingerprint,
      vocabSize: model.facts().vocabSize / 2,
    } as RecordingInfo;
    return { model, info: { name, quantization, architecture: "recording", fingerprint: own, recording } };
  }
}
