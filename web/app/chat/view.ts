import { css, html, nothing, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";
import { formatBytes } from "../../elements/format.ts";
import type { Store } from "../../elements/state/store.ts";
import { button, errorNote, inputValue, slider } from "../../elements/views/controls.ts";
import { Copier } from "../../elements/views/share.ts";
import { PageElement } from "../page-element.ts";
import type { PageView } from "../view.ts";
import { collectionList, collectionListStyles } from "../work/collection-list.ts";
import { Chat } from "./chat.ts";
import { chatLog, chatLogStyles, type LogHost } from "./log.ts";
import { loadMarkdown } from "./reply-text.ts";

class ChatElement extends PageElement {
  static override styles = [
    PageElement.styles,
    chatLogStyles,
    collectionListStyles,
    css`
      :host {
        max-width: 48em;
      }
      /* Its height is fixed, so that no growing reply pushes Stop off the screen. */
      .window {
        display: flex;
        flex-direction: column;
        gap: 0.9em;
        height: clamp(min(20em, 90svh), 100svh - 23em, 44em);
      }
      @media (width < 36em) {
        .window {
          height: clamp(min(20em, 90svh), 100svh - 18em, 44em);
        }
      }
      .log {
        display: grid;
        flex: 1;
        grid-template-columns: minmax(0, 1fr);
        align-content: start;
        gap: 1.1em;
        overflow-y: auto;
      }
      .composer {
        display: flex;
        align-items: end;
        gap: 0.5em;
        scroll-margin: 0.5em;
      }
      .composer textarea {
        field-sizing: content;
        min-width: 0;
        min-height: 2.4em;
        max-height: 8em;
        font-size: 1.07em;
        resize: none;
      }
      @supports not (field-sizing: content) {
        .composer textarea {
          height: 3.9em;
          resize: vertical;
        }
      }
      .composer button {
        flex: none;
        min-height: 2.65em;
      }
      .options {
        grid-template-columns: repeat(auto-fit, minmax(7.5em, 1fr));
        gap: 0.2em min(2em, 4vw);
      }
      .options .row {
        grid-column: 1 / -1;
        justify-content: end;
      }
      .needs-model {
        justify-items: start;
        gap: 1em;
      }
      .needs-model button {
        text-wrap: balance;
      }
      .needs-model:first-child {
        padding-block: 1.5em 2.5em;
      }
    `,
  ];

  #started?: Chat;
  #following = true;
  readonly #asWritten = new Set<string>();
  readonly #copier = new Copier(this);

  get #chat(): Chat {
    this.#started ??= new Chat(this.page.models).start();
    return this.#started;
  }

  protected override stores(): Store[] {
    const chat = this.#chat;
    return [chat, chat.conversations, chat.unsent, chat.sliders];
  }

  protected override render(): TemplateResult {
    const { conversations, turns } = this.#chat;
    const canChat = this.page.models.model?.info.chat === true;
    const shown = canChat || turns.length > 0;
    return html`<div class="stack">
      ${shown ? this.#window(canChat) : nothing}
      ${canChat ? nothing : this.#needsModel()}
      ${shown ? this.#options() : nothing}
      ${collectionList("Other chats", conversations, (other) => other.turns[0]?.message ?? "")}
    </div>`;
  }

  protected override updated(): void {
    const log = this.#log;
    if (!log) return;
    void loadMarkdown()?.then(() => this.requestUpdate());
    if (this.#following) log.scrollTop = log.scrollHeight;
  }

  get #log(): HTMLElement | null {
    return this.renderRoot.querySelector(".log");
  }

  #window(canChat: boolean): TemplateResult {
    const chat = this.#chat;
    return html`<div class="window">
      <div class="log" role="log" aria-label="Conversation" aria-busy=${chat.busy} tabindex="0" @scroll=${this.#scrolled}>
        ${chat.turns.length > 0 ? chatLog(chat, this.#logHost()) : html`<p class="reading hint">Ask something. A model this small is often wrong.</p>`}
      </div>
      ${errorNote(chat.error)} ${canChat ? this.#composer() : nothing}
    </div>`;
  }

  #logHost(): LogHost {
    return {
      asWritten: this.#asWritten,
      copier: this.#copier,
      toggleFormatting: (text) => {
        if (!this.#asWritten.delete(text)) this.#asWritten.add(text);
        this.requestUpdate();
      },
      show: (index, shown) => {
        // The turns that come back must not carry the reply out of sight.
        this.#following &&=
          index === this.#chat.turns.length - 1 && !this.#chat.turns[index].replies[shown].later;
        this.#chat.show(index, shown);
      },
      start: (act) => {
        void this.#chat[act]();
        this.#watchReply();
      },
    };
  }

  #options(): TemplateResult {
    const { sliders, conversations, turns } = this.#chat;
    return html`<div class="options">
      ${sliders.keys.map((key) => slider(sliders, key))}
      <div class="row">
        ${sliders.moved ? button("Use the model’s settings", () => sliders.reset(), true, "quiet") : nothing}
        ${button("New chat", () => conversations.open(), turns.length > 0, "quiet")}
      </div>
    </div>`;
  }

  /** Stop never takes the place of Send, so a second click, however slow, cannot undo the first. */
  #composer(): TemplateResult {
    const chat = this.#chat;
    return html`<div class="composer">
      <textarea rows="1" aria-label="Your message" placeholder="Your message" dir="auto" .value=${live(chat.unsent.text)}
        @input=${(event: Event) => chat.unsent.write(inputValue(event))} @keydown=${this.#key}></textarea>
      ${chat.busy ? button("Stop", () => this.#stop()) : nothing}
      ${button("Send", () => this.#send(), !chat.busy, "primary")}
    </div>`;
  }

  #needsModel(): TemplateResult {
    const { models, device } = this.page;
    const offer = device.chatOffer;
    const size = offer?.cached ? " (saved)" : offer?.bytes ? ` (${formatBytes(offer.bytes)})` : "";
    return html`<div class="stack needs-model">
      <p class="reading"><bdi>${models.current.isTable ? "The toy table" : models.current.name}</bdi> can only continue a text. A chat needs a model that was tuned to follow instructions.</p>
      ${offer && button(`Chat with ${offer.name}${size}`, () => models.load(offer), !models.offered?.loading, "primary")}
    </div>`;
  }

  /** The log follows a reply unless the reader has scrolled up. */
  #scrolled(event: Event): void {
    const { scrollTop, scrollHeight, clientHeight } = event.target as HTMLElement;
    this.#following = scrollHeight - scrollTop - clientHeight < 80;
  }

  #key(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    this.#send();
  }

  #send(): void {
    this.#following = true;
    void this.#chat.send();
  }

  /** The button that has the focus is about to go. */
  #stop(): void {
    this.#chat.interrupt();
    this.#log?.focus({ preventScroll: true });
  }

  #watchReply(): void {
    this.#following = true;
    this.#log?.focus({ preventScroll: true });
    this.renderRoot.querySelector(".composer")?.scrollIntoView({ block: "nearest" });
  }
}

customElements.define("nextword-chat-view", ChatElement);

export const chatView: PageView = {
  path: "chat",
  label: "Chat",
  title: "A chat is the same loop",
  lede: "The conversation is laid out as one text, and the model continues it a token at a time.",
  render: (page) => html`<nextword-chat-view .page=${page}></nextword-chat-view>`,
};
