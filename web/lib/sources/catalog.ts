// The build leaves only the names and sources of the catalog in index.js: see web/tools/bundle.mjs.
import catalog from "../../../models/catalog.json" with { type: "json" };

/** The source that a name of the catalog stands for. Any other text stands for itself. */
export function catalogSource(text: string): string {
  return catalog.models.find((model) => model.name === text)?.source ?? text;
}
