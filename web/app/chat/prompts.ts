import { cache, type Model, type StoredPrompt } from "nextword";
import { savedModels } from "../../elements/state/saved-models.ts";
import { Store } from "../../elements/state/store.ts";
import { thisSite } from "../work/keys.ts";
import { work } from "../work/work.ts";
import { CONVERSATION } from "./conversation.ts";

type Prompting = Parameters<Model["createSession"]>;

/** Other sites and programs of this origin may store prompts too, and theirs are left alone. */
const namePrefix = (): string => `Chat of ${thisSite()} `;

/** What the model has read of each conversation, kept so that it goes on at once after a reload. */
class ChatPrompts extends Store {
  entries: StoredPrompt[] = [];
  #conversations: string[] = [];
  #tidying: Promise<void> = Promise.resolve();

  /** From now on, a conversation's prompt goes when it does, whichever tab erases it. */
  follow(): void {
    work.subscribe(() => {
      const before = this.#conversations;
      this.#conversations = work.ids(CONVERSATION);
      if (before.some((id) => !this.#conversations.includes(id))) void this.refresh();
    });
    // A model's prompts go with it.
    savedModels.subscribe(() => this.refresh());
    this.#conversations = work.ids(CONVERSATION);
    void this.refresh();
  }

  /** Has the model read a conversation, from the device as far as it can, and stores it there. */
  async read(model: Model, id: string, ...[messages, options]: Prompting): Promise<void> {
    try {
      (await model.createSession(messages, { ...options, store: namePrefix() + id })).dispose();
    } finally {
      // The conversation may have been erased meanwhile.
      void this.refresh();
    }
  }

  /** It never rejects: what cannot be deleted now stays in the list, and is tried again. */
  refresh(): Promise<void> {
    const isOrphan = ({ name }: StoredPrompt): boolean =>
      !work.ids(CONVERSATION).some((id) => name === namePrefix() + id);
    return this.#delete(isOrphan).catch(() => undefined);
  }

  deleteAll(): Promise<void> {
    return this.#delete(() => true);
  }

  #delete(isDoomed: (prompt: StoredPrompt) => boolean): Promise<void> {
    const list = async (): Promise<StoredPrompt[]> =>
      (await cache.prompts()).filter(({ name }) => name?.startsWith(namePrefix()));
    const done = this.#tidying.then(async () => {
      this.entries = await list();
      const doomed = this.entries.filter(isDoomed);
      for (const { key } of doomed) await cache.delete(key);
      if (doomed.length > 0) this.entries = await list();
    });
    this.#tidying = done.catch(() => undefined).then(() => this.notify());
    return done;
  }
}

export const chatPrompts: ChatPrompts = new ChatPrompts();
