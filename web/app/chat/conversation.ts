// A conversation as it is stored.
import type { Message } from "nextword";
import * as z from "zod/mini";
import { work } from "../work/work.ts";

const CUTS = ["stopped", "length", "context-full", "failed"] as const;

export interface Reply {
  text: string;
  /** What the model thought before it. Version 1 has none. */
  reasoning?: string;
  /** The models that wrote it, in order. */
  models: string[];
  /** Why it has no proper end. It is "stopped" while being written, which is right if the tab then closes. */
  cut?: (typeof CUTS)[number];
  /** Whether early turns were left out of its prompt. */
  forgot?: boolean;
  /** While another reply is shown, the turns that went on from this one. Version 1 has none. */
  later?: Turn[];
}

/** A message and its replies. Retry adds one, and the conversation goes on from the one that is shown. */
export interface Turn {
  message: string;
  replies: Reply[];
  shown: number;
}

const reply = z.object({
  text: z.string(),
  reasoning: z.optional(z.string()),
  models: z.array(z.string()),
  cut: z.optional(z.enum(CUTS)),
  forgot: z.optional(z.boolean()),
  later: z.optional(z.array(z.lazy(() => turn))),
});

const turn: z.ZodMiniType<Turn> = z
  .object({ message: z.string(), replies: z.array(reply), shown: z.int() })
  .check(z.refine(({ replies, shown }) => shown in replies));

const conversation = z.object({ changed: z.number(), turns: z.array(turn) });

export type Conversation = z.infer<typeof conversation>;

export const CONVERSATION = work.define<Conversation>({
  name: "chat",
  version: 2,
  label: "Conversations",
  merge: "beside",
  parse: (text) => conversation.parse(JSON.parse(text)),
});

/** Turns to another reply of the turn at `index`. Each reply keeps the turns that went on from it. */
export function showing(turns: readonly Turn[], index: number, shown: number): Turn[] {
  const turn = turns[index];
  const left = turns.slice(index + 1);
  const replies = turn.replies.with(turn.shown, {
    ...turn.replies[turn.shown],
    later: left.length > 0 ? left : undefined,
  });
  const { later = [], ...reply } = replies[shown];
  return [...turns.slice(0, index), { ...turn, replies: replies.with(shown, reply), shown }, ...later];
}

/** A last reply that is empty is left for the model to begin. It alone has its thought, as models expect. */
export function messagesOf(turns: readonly Turn[]): Message[] {
  const messages = turns.flatMap(({ message, replies, shown }): Message[] => [
    { role: "user", content: message },
    { role: "assistant", content: replies[shown].text },
  ]);
  const { replies, shown } = turns[turns.length - 1];
  const { text, reasoning } = replies[shown];
  if (reasoning) return messages.with(-1, { role: "assistant", content: text, reasoning_content: reasoning });
  return text ? messages : messages.slice(0, -1);
}
