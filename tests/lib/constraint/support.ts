// A random model whose tokens cut across JSON's syntax, and independent judges of what it writes.
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { type Constraint, load, type Model } from "nextword";
import { afterAll, beforeAll } from "vitest";

/** More random cases, for a longer search than CI's. */
export const EFFORT = Number(process.env.NEXTWORD_FUZZ_EFFORT ?? 1);

const CHARACTERS = [
  ...Array.from({ length: 128 }, (_, code) => String.fromCharCode(code)),
  ..."éßж€\u2028😀𝒳",
];
const WORDS =
  '{" ": ":" ", "," "} "] ]} }] [] {} "" \\" \\u \\u00 \\ud83d 00 .5 e- true null ab abc positive'.split(" ");
const CLOSERS = ['"', ",", "]", "}", ""];

let model: Model;

export function useRandomModel(): void {
  beforeAll(async () => {
    const weights = [...CHARACTERS, ...WORDS].map((token) => [token, 1]);
    const row = Object.fromEntries([...weights, ...CLOSERS.map((token) => [token, 8])]);
    model = await load({ table: { "": row } });
  });
  afterAll(() => model.dispose());
}

/** Those of `texts` that are whole matches. */
export async function accepted(constraint: Constraint, texts: readonly string[]): Promise<string[]> {
  using start = await model.createSession("x", { constraint });
  const end = (await model.generate("x", { constraint: { choices: [""] } })).steps[0].id;
  const verdicts = texts.map(async (text) => {
    using session = await start.fork();
    try {
      if (text) await session.append(text);
      await session.append([end]);
      return [text];
    } catch (error) {
      if ((error as { code: string }).code !== "invalid-argument") throw error;
      return [];
    }
  });
  return (await Promise.all(verdicts)).flat();
}

export async function write(constraint: Constraint, maxTokens: number, seed = 1): Promise<string> {
  return (await model.generate("x", { constraint, maxTokens, seed })).text;
}

/** Random matches: some with room, and some with the least that the constraint agrees to. */
export async function walks(constraint: Constraint, count = 8): Promise<string[]> {
  const least = await write(constraint, 1).then(
    () => 1,
    (error: Error) => {
      const needed = /(\d+) tokens/.exec(error.message);
      if (!needed) throw error;
      return Number(needed[1]);
    },
  );
  const spare = [0, 1, 3, 8, 20, 40, 60, 90];
  return Promise.all(
    Array.from({ length: count }, (_, i) => write(constraint, least + spare[i % spare.length], i)),
  );
}

const ajv = new Ajv2020({ strict: false, validateSchema: false, logger: false });
addFormats.default(ajv);

export function validator(schema: object | boolean): (text: string) => boolean {
  // Its bookkeeping of what was evaluated can crash, so it is kept to the schemas that need it.
  ajv.opts.unevaluated = JSON.stringify(schema).includes("unevaluated");
  const validate = ajv.compile(schema);
  if (typeof schema === "object") ajv.removeSchema(schema);
  return (text) => validate(JSON.parse(text)) === true;
}

/** A seeded source of choices. */
export class Dice {
  #state: number;

  constructor(seed: number) {
    this.#state = seed;
  }

  below(limit: number): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) % limit;
  }

  pick<T>(options: readonly T[]): T {
    return options[this.below(options.length)];
  }

  several<T>(min: number, max: number, make: () => T): T[] {
    return Array.from({ length: min + this.below(max - min + 1) }, make);
  }
}
