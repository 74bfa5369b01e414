/** A file on a server, on disk, or picked by the user. */
export interface SourceFile {
  readonly name: string;
  /** Absent when a server does not say. */
  readonly size: number | undefined;
  /** The bytes from `start` up to `end`, or to the file's end. Leaving the loop stops the transfer. */
  read(start?: number, end?: number): AsyncIterable<Uint8Array>;
}

/** The files of one checkpoint. */
export interface Folder {
  /** A short name for the model, such as "SmolLM2-135M". */
  readonly name: string;
  /** Resolves to undefined if the folder has no such file. */
  open(name: string): Promise<SourceFile | undefined>;
}
