/**
 * Bounds a template's time and memory, since it comes with a downloaded file.
 *
 * No value may pass a size, so no one operation is costly; and every step is paid for from a budget, so
 * they cannot add up. Both limits grow with the input. Sizes and costs are in characters.
 */

const BASE_SIZE = 2 ** 21;
const BASE_BUDGET = 2 ** 23;
/** The budget's share for each item of the input. A message has three, and real templates spend less than one's share. */
const BUDGET_PER_ITEM = 4096;
const BUDGET_PER_CHARACTER = 16;
/** An item of a list or an object, and a step of the interpreter. */
const ITEM = 16;
const MAX_DEPTH = 100;
/** The last resort, for whatever is slower than its price. */
const BASE_MILLISECONDS = 10_000;
const BUDGET_PER_MILLISECOND = 10_000;

/** A value of the Jinja engine. */
export interface Value {
  type: string;
  value: unknown;
}

interface Extent {
  size: number;
  depth: number;
}

export class Budget {
  readonly #maxSize: number;
  readonly #deadline: number;
  readonly #extents = new WeakMap<Value, Extent>();
  #left: number;

  constructor(input: unknown) {
    const { items, characters } = count(input);
    this.#maxSize = BASE_SIZE + 4 * characters + 8 * ITEM * items;
    this.#left = BASE_BUDGET + BUDGET_PER_ITEM * items + BUDGET_PER_CHARACTER * characters;
    this.#deadline = performance.now() + BASE_MILLISECONDS + this.#left / BUDGET_PER_MILLISECOND;
  }

  spend(steps: number): void {
    this.#left -= ITEM * steps;
    if (this.#left < 0 || performance.now() > this.#deadline) throw new Error("it takes too many steps");
  }

  /** Pays for a value that an expression gave. A text's price covers whatever then reads or copies it. */
  admit(value: Value): void {
    this.#checkSize(this.#extent(value).size);
    this.spend(1 + (typeof value.value === "string" ? value.value.length / (8 * ITEM) : 0));
  }

  admitOutput(text: string): void {
    this.#checkSize(text.length);
  }

  /** Comes before an operation that may go through its arguments once for each character of its subject. */
  checkProduct(subject: Value, args: readonly Value[], keepsCopies: boolean): void {
    const sizes = args.map((arg) =>
      keepsCopies && typeof arg.value === "number" ? Math.abs(arg.value) : this.#extent(arg).size,
    );
    const product = this.#extent(subject).size * sizes.reduce((sum, size) => sum + size, 0);
    this.#checkSize(product / (keepsCopies ? 16 : 1024));
  }

  #checkSize(size: number): void {
    if (size > this.#maxSize) throw new Error(`it makes a value of more than ${this.#maxSize} characters`);
  }

  /** The extent of a value when written out, so that a list which holds another twice counts it twice. */
  #extent(value: Value): Extent {
    const content = value.value;
    if (!(content instanceof Map || Array.isArray(content)))
      return { size: typeof content === "string" ? content.length : 0, depth: 0 };
    const known = this.#extents.get(value);
    if (known) return known;

    const extent = { size: 0, depth: 0 };
    for (const [key, item] of content.entries() as Iterable<[string | number, Value]>) {
      // Namespaces alone can change, which would outdate the extent of whatever holds one.
      if (item.type === "NamespaceValue") throw new Error("it puts a namespace inside another value");
      const { size, depth } = this.#extent(item);
      extent.size += ITEM + size + (typeof key === "string" ? key.length : 0);
      extent.depth = Math.max(extent.depth, depth + 1);
    }
    if (extent.depth > MAX_DEPTH) throw new Error(`it nests values more than ${MAX_DEPTH} deep`);
    this.spend(content instanceof Map ? content.size : content.length);
    if (value.type !== "NamespaceValue") this.#extents.set(value, extent);
    return extent;
  }
}

function count(input: unknown, sum = { items: 0, characters: 0 }): { items: number; characters: number } {
  sum.items++;
  if (typeof input === "string") sum.characters += input.length;
  if (typeof input === "object" && input !== null) {
    for (const [key, item] of Object.entries(input)) {
      sum.characters += key.length;
      count(item, sum);
    }
  }
  return sum;
}
