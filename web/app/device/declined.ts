import * as z from "zod/mini";
import { work } from "../work/work.ts";

/** Sites of one origin share their saved models, and so this too. */
const DECLINED = work.define<string[]>({
  name: "declined",
  version: 1,
  label: "What not to download again",
  shared: true,
  lasting: true,
  merge: (present, copied) => [...new Set([...present, ...copied])],
  parse: (text) => z.array(z.string()).parse(JSON.parse(text)),
});

const record = work.open(DECLINED, () => undefined);

/** The addresses of models and offline copies that the reader has deleted. */
export const declined = {
  has: (address: string): boolean => record.value?.includes(address) === true,

  add(address: string): void {
    if (!declined.has(address)) record.write([...(record.value ?? []), address]);
  },

  remove(address: string): void {
    const rest = record.value?.filter((other) => other !== address);
    if (declined.has(address)) record.write(rest?.length ? rest : undefined);
  },
};
