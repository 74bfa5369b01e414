import { decodeText } from "nextword/study";
import { describe, expect, test } from "vitest";
import { decodeJson } from "../../web/files/decode-json.ts";

const utf16 = (text: string): Buffer => Buffer.from(text, "utf16le");
const WINDOWS_SIGNS: Record<string, string> = {
  "€": "\x80",
  "’": "\x92",
  "“": "\x93",
  "”": "\x94",
  "…": "\x85",
  "—": "\x97",
};
const windows = (text: string): Buffer =>
  Buffer.from(
    text.replace(/[€’“”…—]/g, (sign) => WINDOWS_SIGNS[sign]),
    "latin1",
  );

describe.each([
  "Il commande un café",
  "été",
  "é",
  "Größe",
  "¿Qué año? La señora llegó de Málaga después de la reunión, y todavía no está aquí.",
  "Ça va",
  "It’s “fine”, at 5 €",
  "«Déjà…» ——————— jäääär",
  "Café……………3 €, créé………………4 €. Le thé glacé est servi après le déjeuner, à côté de la fenêtre.",
  "\u00a0\u00a0\u00a0\u00a0\u00a0Élise",
  "«\u00a0Il a été…\u00a0»\u00a0— dit-il",
  "Hi",
  "",
])("%j", (text) => {
  test.each([
    ["Windows-1252", windows(text)],
    ["UTF-8", Buffer.from(text)],
    ["UTF-8 with a BOM", Buffer.from(`\ufeff${text}`)],
    ["UTF-16", utf16(`\ufeff${text}`)],
    ["big-endian UTF-16", utf16(`\ufeff${text}`).swap16()],
  ])("is read from %s", (_, bytes) => {
    expect(decodeText(bytes)).toBe(text);
  });
});

// The bytes are from Python's codecs.
test.each([
  ["cp1251", "Что это за дом?", "1/LuIP3y7iDn4CDk7uw/"],
  ["cp1250", "Zażółć gęślą jaźń", "WmG/87PmIGfqnGy5IGphn/E="],
  [
    "cp1250",
    "Příliš žluťoučký kůň úpěl ďábelské ódy",
    "UPjtbGmaIJ5sdZ1vdehr/SBr+fIg+nDsbCDv4WJlbHNr6SDzZHk=",
  ],
  ["cp1253", "Τι είναι αυτό το σπίτι;", "1Okg5d/t4ekg4fX0/CD07yDz8N/06Ts="],
  ["cp1254", "Işık ılık, ağaç yeşil", "Sf79ayD9bP1rLCBh8GHnIHll/mls"],
  ["cp1255", "מה זה הבית הזה?", "7uQg5uQg5OHp+iDk5uQ/"],
  ["cp1256", "ما هذا البيت؟", "48cg5dDHIMfhyO3Kvw=="],
  [
    "cp1257",
    "Ačiū, gerai. Šiandien žmonės ėjo į mišką.",
    "Qehp+ywgZ2VyYWkuINBpYW5kaWVuIP5tb27rcyDram8g4SBtafBr4C4=",
  ],
  ["cp874", "บ้านหลังนี้คืออะไร", "uunSucvF0ae51emk183N0OTD"],
  ["cp932", "今日はとても暑いです。", "jaGT+oLNgsaCxILgj4uCooLFgreBQg=="],
  ["cp949", "이 집은 무엇입니까?", "wMwgwf3AuiC5q775wNS0z7HuPw=="],
  ["gbk", "这是什么房子？", "1eLKx8qyw7S3v9fTo78="],
  ["cp950", "這是什麼房子？我不知道。", "s2+sT6Swu/Kp0KRsoUin2qSjqr65RKFD"],
])("text in %s is read: %s", (_, text, base64) => {
  const bytes = Buffer.from(base64, "base64");
  expect(decodeText(bytes)).toBe(text);
  const lines = `${bytes.toString("latin1")}\r\n`.repeat(1500);
  for (const start of ["", "This preface is in English.\n".repeat(800), "1024,0.8,17.25\n".repeat(1500)]) {
    const read = decodeText(Buffer.from(start + lines, "latin1"));
    expect(new Set(read.slice(start.length).trimEnd().split("\r\n"))).toEqual(new Set([text]));
  }
});

test.each(["Le thé glacé est servi à côté. ", "It’s “fine”, he said. ", "Что это за дом? "])(
  "a book in UTF-8 with a damaged byte in its middle is refused: %s",
  (sentence) => {
    const half = Buffer.from(sentence.repeat(1000));
    expect(() => decodeText(Buffer.concat([half, Buffer.of(0xe9), half]))).toThrow(/damaged/);
  },
);

test("JSON is UTF-8 unless it has a byte order mark, and is never guessed at", () => {
  const json = '{"a":"naïve"}';
  for (const bytes of [Buffer.from(json), Buffer.from(`\ufeff${json}`), utf16(`\ufeff${json}`)])
    expect(decodeJson(bytes)).toBe(json);
  expect(() => decodeJson(windows(json))).toThrow(/Save it as UTF-8/);
});

test("a sentence of UTF-16 needs no BOM", () => {
  const text = "Il commande un café";
  expect([decodeText(utf16(text)), decodeText(utf16(text).swap16())]).toEqual([text, text]);
});

test.each(["BMW makes cars", "\x1b[32mok\x1b[0m", "你好", "Привет", "🙂", '<meta charset="latin1"> café'])(
  "%j in UTF-8 is not taken for anything else",
  (text) => {
    expect(decodeText(Buffer.from(text))).toBe(text);
  },
);

test("9 MB of ASCII is read, and so is an accent at its end", () => {
  const ascii = "a".repeat(9e6);
  expect(decodeText(Buffer.from(ascii)) === ascii).toBe(true);
  for (const bytes of [Buffer.from(`${ascii} café`), windows(`${ascii} café`)]) {
    expect(decodeText(bytes).slice(9e6)).toBe(" café");
  }
});
