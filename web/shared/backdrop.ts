/** Finds what a page has painted behind an element, since many dark pages never declare a color-scheme. */

type Color = [red: number, green: number, blue: number, alpha: number];

export interface Backdrop {
  scheme: "light" | "dark";
  /** Absent where the theme's text would be hard to read, as on a picture or a middling colour. */
  color?: string;
}

/** The luminances between which some colour of the theme has a contrast under 4.5. */
const DARK_UP_TO = 0.035;
const LIGHT_FROM = 0.8;
/** Black and white have the same contrast with this luminance. */
const MIDDLE = 0.18;

/** The element and all that it is drawn in, innermost first, through slots and shadow roots. */
export function lineage(element: Element | null | undefined): Element[] {
  if (!element) return [];
  const parent = element.assignedSlot ?? element.parentElement ?? (element.parentNode as ShadowRoot)?.host;
  return [element, ...lineage(parent)];
}

/** The browser converts from any colour space, if the colour passes through a property of `probe`. */
function toSrgb(color: string, probe: HTMLElement): Color {
  probe.style.columnRuleColor = `color-mix(in srgb, ${color}, ${color})`;
  const numbers = getComputedStyle(probe).columnRuleColor.match(/-?\d[\d.e-]*/g) ?? [];
  const [red = 0, green = 0, blue = 0, alpha = 1] = numbers.map((text) => Math.min(1, Math.max(0, +text)));
  return [red, green, blue, alpha];
}

function over(top: Color, bottom: Color): Color {
  const mix = (channel: 0 | 1 | 2): number => top[channel] * top[3] + bottom[channel] * (1 - top[3]);
  return [mix(0), mix(1), mix(2), 1];
}

/** As WCAG defines it. */
function luminance([red, green, blue]: Color): number {
  const linear = (value: number): number =>
    value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
  return 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue);
}

function prefersDark(): MediaQueryList {
  return matchMedia("(prefers-color-scheme: dark)");
}

/** What the browser paints where the page paints nothing. */
function canvas(probe: HTMLElement): Color {
  const { colorScheme } = getComputedStyle(document.documentElement);
  const meta = document.querySelector<HTMLMetaElement>("meta[name=color-scheme]");
  const schemes = colorScheme === "normal" ? (meta?.content ?? "") : colorScheme;
  const dark = schemes.includes("dark") && (!schemes.includes("light") || prefersDark().matches);
  probe.style.colorScheme = dark ? "dark" : "light";
  const color = toSrgb("Canvas", probe);
  probe.style.colorScheme = "";
  return color;
}

/** The colour behind `element`, unless a picture or a gradient shows there. */
function paintBehind(element: Element, probe: HTMLElement): Color | undefined {
  const layers: Color[] = [];
  for (const ancestor of lineage(element)) {
    const { backgroundColor, backgroundImage } = getComputedStyle(ancestor);
    if (backgroundImage !== "none") return undefined;
    const layer = toSrgb(backgroundColor, probe);
    layers.push(layer);
    if (layer[3] === 1) break;
  }
  return layers.reduceRight((bottom, top) => over(top, bottom), canvas(probe));
}

/** `probe` is any element of our own that is in the page. */
export function findBackdrop(element: Element, probe: HTMLElement): Backdrop {
  const lightText = luminance(toSrgb(getComputedStyle(element).color, probe)) > 0.4;
  const paint = paintBehind(element, probe);
  if (!paint) return { scheme: lightText ? "dark" : "light" };
  const level = luminance(paint);
  // Light text on a light colour means that something else lies between them, such as a video.
  const readable = level <= DARK_UP_TO || (level >= LIGHT_FROM && !lightText);
  const color = readable ? `color(srgb ${paint.slice(0, 3).join(" ")})` : undefined;
  return { scheme: level < MIDDLE ? "dark" : "light", color };
}

/** Calls back whenever the page may have changed its theme, until `signal` aborts. */
export function watchBackdrop(element: Element, changed: () => void, signal: AbortSignal): void {
  const ancestors = lineage(element);
  const observer = new MutationObserver(changed);
  for (const ancestor of ancestors) observer.observe(ancestor, { attributes: true });
  observer.observe(document.head, { attributes: true, childList: true, subtree: true });
  signal.addEventListener("abort", () => observer.disconnect());
  prefersDark().addEventListener("change", changed, { signal });
  // A style sheet that arrives late, and a switch that works through :checked or :has().
  for (const type of ["load", "change"]) document.addEventListener(type, changed, { capture: true, signal });
  const faded = ({ target }: Event): unknown => ancestors.includes(target as Element) && changed();
  document.addEventListener("transitionend", faded, { capture: true, signal });
}
