import type { TableModel } from "nextword";
import type { Settings } from "../../elements/state/settings.ts";

export interface Lesson {
  title: string;
  text: string;
  figure: "stages" | "compare" | "beams" | "batching";
  /** What the figure starts with. */
  settings: Partial<Settings>;
  /** A table to use in place of the page's model. */
  table?: TableModel["table"];
  /** What the toy table cannot show, if anything. */
  toyLimit?: string;
  /** Buttons that change the settings, each with what to look for afterwards. */
  tries: { label: string; settings: Partial<Settings>; notice: string }[];
}
