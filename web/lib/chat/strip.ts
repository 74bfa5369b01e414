const PYTHON_WHITESPACE =
  "\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a" +
  "\u2028\u2029\u202f\u205f\u3000";

/** Python's methods of these names. JavaScript's trim() has another idea of whitespace. */
export function strip(
  text: string,
  method: "strip" | "lstrip" | "rstrip",
  characters = PYTHON_WHITESPACE,
): string {
  const unwanted = new Set(characters);
  let start = 0;
  let end = text.length;
  if (method !== "rstrip") {
    for (const character of text) {
      if (!unwanted.has(character)) break;
      start += character.length;
    }
  }
  while (method !== "lstrip" && end > start) {
    const length = (text.codePointAt(end - 2) ?? 0) > 0xffff ? 2 : 1;
    if (!unwanted.has(text.slice(end - length, end))) break;
    end -= length;
  }
  return text.slice(start, end);
}
