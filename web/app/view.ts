import type { TemplateResult } from "lit";
import type { Page } from "./page.ts";

/** One entry of the page's navigation. Its elements are kept while another view is shown. */
export interface PageView {
  /** Its place in the address, after the "#". */
  path: string;
  label: string;
  title: string;
  lede: string;
  /** Whether it stays in the document, hidden, while another view shows. A field that leaves loses its undo history. */
  stays?: boolean;
  /** The page's current model is `page.models.model`. */
  render(page: Page): TemplateResult;
}
