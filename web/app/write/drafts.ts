import { plainText } from "../work/draft.ts";

// The first release stored these for the whole origin. That is still version 1.
export const DRAFT = plainText("draft", "Draft", { shared: true });
export const DRAFT_CONTEXT = plainText("draft-context", "Context of the draft", { shared: true });
