/** Engines sort a run of marks in quadratic time. No language has runs near this long. */
const MARKS = /\p{M}{1,256}/gu;

/** Normal form C, except that a run of over 256 combining marks is put in order piece by piece. */
export function nfc(text: string): string {
  let done = "";
  let start = 0;
  let runEnd = -1;
  for (const { 0: run, index } of text.matchAll(MARKS)) {
    if (index === runEnd) {
      done += text.slice(start, index).normalize("NFC");
      start = index;
    }
    runEnd = index + run.length;
  }
  return done + text.slice(start).normalize("NFC");
}
