export { decodeText } from "../files/decode-text.ts";
export { calibrate } from "./conformal.ts";
export { reportHtml } from "./report.ts";
export { study } from "./study.ts";
export { coverageTable, metricsTable } from "./tables.ts";
export type * from "./types.ts";
