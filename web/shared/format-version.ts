/** Why a file whose `version` is `found` cannot be read, as a clause. Undefined if it can. */
export function versionFault(found: unknown, known: number): string | undefined {
  if (found === known) return undefined;
  if (found === undefined) return "it has no version";
  if (typeof found === "number") return `it has version ${found}, and this release reads version ${known}`;
  return `its version must be a number, such as ${known} without quotes, not ${JSON.stringify(found).slice(0, 40)}`;
}
