import type { Progress } from "../lib/index.ts";

const BAR_WIDTH = 24;
const LABELS = { download: "Downloading", prepare: "Preparing" };
/** Without a terminal, a line is printed for each tenth, or for this many bytes of an unknown total. */
const BYTES_PER_LINE = 50e6;

export function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}

/** Keeps text from a model or a server from sending commands to the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "");
}

export interface Status {
  label: string;
  /** From 0 to 1, if it is known. */
  share?: number | undefined;
  detail: string;
  /** Without a terminal, a line is printed only when this changes. */
  step: string;
}

/** Shows the status of `work` on stderr: a bar in a terminal, and plain lines elsewhere. */
export async function withStatus<T>(
  quiet: boolean,
  work: (show: (status: Status) => void) => Promise<T>,
): Promise<T> {
  const { stderr } = process;
  let shown = "";
  try {
    return await work(({ label, share, detail, step }) => {
      if (quiet) return;
      if (stderr.isTTY) {
        const bar = share === undefined ? "" : ` [${"#".repeat(BAR_WIDTH * share).padEnd(BAR_WIDTH, "-")}]`;
        stderr.write(`\r${`${label}${bar} ${detail}`.slice(0, (stderr.columns || 80) - 1)}\x1b[K`);
      } else if (step !== shown) {
        stderr.write(`${label} ${detail}\n`);
      }
      shown = step;
    });
  } finally {
    if (shown && stderr.isTTY) stderr.write("\r\x1b[K");
  }
}

/** Shows the progress of a download or a conversion. */
export function withProgress<T>(
  quiet: boolean,
  work: (onProgress: (progress: Progress) => void) => Promise<T>,
): Promise<T> {
  return withStatus(quiet, (show) =>
    work(({ phase, loaded, total }) =>
      show({
        label: LABELS[phase],
        share: total ? loaded / total : undefined,
        detail: total ? `${Math.floor((100 * loaded) / total)}% of ${megabytes(total)}` : megabytes(loaded),
        step: `${phase} ${Math.floor(total ? (10 * loaded) / total : loaded / BYTES_PER_LINE)}`,
      }),
    ),
  );
}
