import { beamsStyles } from "./beams.ts";
import { compareStyles } from "./compare.ts";
import { drawStyles } from "./draw.ts";
import { stageTableStyles } from "./stage-table.ts";
import { stagesStyles } from "./stages.ts";
import { textStyles } from "./text.ts";

/** The views borrow each other's layout, so an element adopts all their sheets. */
export const viewStyles = [
  textStyles,
  stagesStyles,
  stageTableStyles,
  drawStyles,
  compareStyles,
  beamsStyles,
];
