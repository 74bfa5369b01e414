/** Trusted HTML. Only html`` makes it. */
class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type { Markup };

type Part = Markup | string | number | undefined | readonly Part[];

/** Every value that is not itself markup is escaped, so a prompt or a model's output stays text. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(strings.map((text, i) => text + render(parts[i])).join(""));
}

function render(part: Part): string {
  if (part instanceof Markup) return part.source;
  if (Array.isArray(part)) return part.map(render).join("");
  return String(part ?? "").replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
