/** Names a folder's GGUF files for a person who must choose one. A file's name is all that is known of it. */
const MAX_LISTED = 12;
/** The fastest, the closest to the original, and the one that most people look for. */
const FIRST_CHOICES = [/q4_0\.|q4_0-/i, /q8_0/i, /q4_k_m/i];
/** Tensor types that the core does not read, and files that are no language model. */
const CANNOT_RUN = /iq[123]_|tq[12]_|fp4|q4_0_\d_\d|mmproj|imatrix[^/\d]*$/i;

export function describeChoices(names: readonly string[]): string {
  const rank = (name: string): number => {
    const place = FIRST_CHOICES.findIndex((pattern) => pattern.test(name));
    return CANNOT_RUN.test(name) ? FIRST_CHOICES.length + 1 : place < 0 ? FIRST_CHOICES.length : place;
  };
  const sorted = [...names].sort().sort((a, b) => rank(a) - rank(b));
  const listed = sorted
    .slice(0, MAX_LISTED)
    .map((name) => (CANNOT_RUN.test(name) ? `${name} (not supported)` : name));
  const rest = sorted.length - listed.length;
  return listed.join(", ") + (rest > 0 ? `, and ${rest} more` : "");
}
