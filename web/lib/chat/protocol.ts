/** How prompts and chat templates travel. */
import type { WireText } from "../protocol.ts";
import type { ChatTemplate } from "./render.ts";

export type WirePrompt = WireText | { text: string; literalRanges: readonly number[] };

export type WireChatTemplate = Omit<ChatTemplate, "nfc">;
