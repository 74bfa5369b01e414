import type { TableModel } from "nextword";

type Row = Record<string, number>;

function sameRow(keys: string[], row: Row): Record<string, Row> {
  return Object.fromEntries(keys.map((key) => [key, row]));
}

/**
 * The model that needs no download. Every word leads on to another, so texts of one length can be
 * compared. The likeliest path goes round in a circle ("mat and the cat sat on the mat"), and
 * "floor" starts worse than "mat" but goes on better, which beam search finds and greedy misses.
 */
export const TOY_TABLE: TableModel = {
  table: {
    "on the": {
      " mat": 34,
      " floor": 18,
      " sofa": 14,
      " lap": 12,
      " laptop": 9,
      " roof": 7,
      " moon": 4,
      " rainbow": 2,
    },
    " mat": { " and": 30, ".": 26, ",": 18, " all": 14, " until": 12 },
    " floor": { ".": 80, " and": 12, " until": 8 },
    " sofa": { " all": 45, ".": 30, " and": 15, ",": 10 },
    " lap": { " of": 90, ".": 10 },
    ...sameRow([" laptop", " roof"], { " and": 40, " until": 25, ".": 20, " all": 15 }),
    ...sameRow([" moon", " rainbow"], { ".": 50, " and": 25, " all": 15, " until": 10 }),

    " of": { " a": 70, " an": 30 },
    " a": { " sleepy": 40, " stranger": 35, " poet": 25 },
    " an": { " old": 60, " astronaut": 40 },
    ...sameRow([" sleepy", " old"], { " sailor": 45, " poet": 35, " astronaut": 20 }),
    ...sameRow([" sailor", " poet", " stranger", " astronaut"], { ".": 60, " and": 25, ",": 15 }),

    ".": { " The": 50, " It": 28, " Then": 15, " Nobody": 7 },
    ",": { " and": 45, " but": 35, " so": 20 },
    " and": { " the": 36, " purred": 26, " slept": 22, " watched": 16 },
    ...sameRow([" but", " so", " Then"], { " the": 55, " it": 30, " nobody": 15 }),
    ...sameRow([" nobody", " Nobody"], { " minded": 55, " noticed": 45 }),
    ...sameRow(["The", " the"], { " cat": 52, " dog": 26, " bird": 13, " mouse": 9 }),

    ...sameRow([" cat", " it", " It"], { " sat": 55, " slept": 20, " purred": 15, " watched": 10 }),
    " dog": { " sat": 35, " barked": 30, " slept": 20, " watched": 15 },
    " bird": { " sang": 55, " sat": 30, " watched": 15 },
    " mouse": { " hid": 50, " sat": 30, " slept": 20 },

    " sat": { " on": 85, " still": 15 },
    " on": { " the": 100 },
    ...sameRow([" slept", " hid"], { " on": 35, " all": 25, " until": 22, ".": 18 }),
    ...sameRow([" purred", " barked", " sang"], { ".": 40, " softly": 25, " all": 20, ",": 15 }),
    " watched": { " birds": 45, " clouds": 35, " television": 20 },
    ...sameRow([" still", " softly", " birds", " clouds", " television"], {
      ".": 50,
      " all": 20,
      " until": 18,
      ",": 12,
    }),

    " all": { " day": 50, " night": 35, " winter": 15 },
    " until": { " dinner": 45, " morning": 35, " spring": 20 },
    ...sameRow([" day", " night", " winter", " dinner", " morning", " spring", " minded", " noticed"], {
      ".": 72,
      ",": 28,
    }),

    "plus two is": { " four": 62, " five": 16, " three": 13, " twenty-two": 9 },
    ...sameRow([" four", " five", " three", " twenty-two"], { ".": 100 }),
  },
};
