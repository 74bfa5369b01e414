// Timing and statistics, for both sides of the benchmark: Node and the page.

/** One line of a table. Its ratio is its median over that of the row that `versus` names. */
export interface Row {
  name: string;
  unit: string;
  samples: number[];
  versus?: string;
}

export type Trials = Record<string, () => Promise<number>>;

export async function milliseconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Runs the trials in turn, round after round, so that a slow spell of the machine hits them all alike. */
export async function interleave(
  rounds: number,
  unit: string,
  trials: Trials,
  versus?: string,
): Promise<Row[]> {
  const rows: Row[] = Object.keys(trials).map((name) => ({ name, unit, samples: [], versus }));
  for (let round = 0; round < rounds; round++) {
    for (const row of rows) row.samples.push(await trials[row.name]());
  }
  return rows;
}

export function quantile(samples: readonly number[], share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const place = share * (sorted.length - 1);
  const below = sorted[Math.floor(place)];
  return below + (sorted[Math.ceil(place)] - below) * (place % 1);
}

/** Prints a Markdown table. */
export function printTable(title: string, rows: readonly Row[]): void {
  const median = (row: Row): number => quantile(row.samples, 0.5);
  const cells = rows.map((row) => {
    const base = rows.find((other) => other !== row && other.name === row.versus);
    return [
      row.name,
      `${rounded(median(row))} ${row.unit}`,
      row.samples.length > 1
        ? `${rounded(Math.min(...row.samples))} to ${rounded(Math.max(...row.samples))}`
        : "",
      base ? `${rounded(median(row) / median(base))}x ${base.name}` : "",
    ];
  });
  const lines = [["", "Median", "Range", "Ratio"], ["---", "---", "---", "---"], ...cells];
  const widths = lines[0].map((_, column) => Math.max(...lines.map((line) => line[column].length)));
  console.log(`\n### ${title}\n`);
  for (const line of lines) console.log(`| ${line.map((cell, i) => cell.padEnd(widths[i])).join(" | ")} |`);
}

function rounded(value: number): string {
  return String(value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
}
