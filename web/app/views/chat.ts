import { css, html, type TemplateResult } from "lit";
import { formatBytes } from "../../elements/format.ts";
import { Setup } from "../../elements/state/setup.ts";
import type { Store } from "../../elements/state/store.ts";
import { button, errorNote, slider } from "../../elements/views/controls.ts";
import { PageElement } from "../page-element.ts";
import { Chat } from "../state/chat.ts";
import type { PageView } from "./view.ts";

class ChatElement extends PageElement {
  static override styles = [
    PageElement.styles,
    css`
      :host {
        max-width: 48em;
      }
      .log {
        display: grid;
        align-content: start;
        gap: 1.1em;
        min-height: 14em;
        max-height: 55vh;
        overflow-y: auto;
      }
      .message .reading {
        max-width: none;
        white-space: pre-wrap;
        overflow-wrap: anywhere;
      }
      .user {
        justify-self: end;
        max-width: 85%;
        padding: 0.6em 1em;
        border-radius: var(--radius);
        background: var(--surface);
      }
      form {
        display: flex;
        align-items: end;
        gap: 0.5em;
      }
      form textarea {
        field-sizing: content;
        min-width: 0;
        min-height: 2.4em;
        max-height: 10em;
        font-size: 1.07em;
        resize: none;
      }
      form button {
        flex: 0 0 5em;
        min-height: 2.65em;
      }
      .options {
        grid-template-columns: repeat(auto-fit, minmax(8em, 1fr));
      }
      .options button {
        grid-column: -2;
        justify-self: end;
      }
      .empty {
        justify-items: start;
        padding-block: 1.5em 4em;
      }
    `,
  ];

  readonly #setup = new Setup({ temperature: 0.4, topP: 0.9 });
  #started?: Chat;
  #following = true;

  get #chat(): Chat {
    this.#started ??= new Chat({ models: this.page.models, setup: this.#setup }).start();
    return this.#started;
  }

  protected override stores(): Store[] {
    return [this.#chat, this.#setup];
  }

  protected override render(): TemplateResult {
    if (!this.page.models.model?.info.chat) return this.#needsModel();
    const chat = this.#chat;
    const messages = chat.messages.map(
      ({ role, content }) => html`<div class="message ${role}">
        <p class=${role === "user" ? "unseen" : "hint"}>${role === "user" ? "You" : this.page.models.current.name}</p>
        <p class="reading">${content || (chat.replying ? "…" : "")}</p>
      </div>`,
    );
    return html`<div class="stack">
      <div class="log" role="log" aria-label="Conversation" aria-busy=${chat.replying} tabindex="0" @scroll=${this.#scrolled}>
        ${messages.length > 0 ? messages : html`<p class="reading hint">Ask something. A model this small is often wrong.</p>`}
      </div>
      ${errorNote(chat.error)}
      <form @submit=${this.#submit}>
        <textarea rows="1" aria-label="Your message" placeholder="Your message" @keydown=${this.#key}></textarea>
        <button class="primary">${chat.replying ? "Stop" : "Send"}</button>
      </form>
      <div class="options">
        ${slider(this.#setup, "temperature")} ${slider(this.#setup, "topP")}
        ${button("New chat", () => chat.clear(), messages.length > 0, "quiet")}
      </div>
    </div>`;
  }

  protected override updated(): void {
    const log = this.renderRoot.querySelector(".log");
    if (log && this.#following) log.scrollTop = log.scrollHeight;
  }

  #needsModel(): TemplateResult {
    const { models, site } = this.page;
    const offer = site.models.find(({ chat }) => chat);
    const size = offer?.bytes ? ` (${formatBytes(offer.bytes)})` : "";
    return html`<div class="stack empty">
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
    if (!this.#chat.replying) this.#send();
  }

  #submit(event: SubmitEvent): void {
    event.preventDefault();
    if (this.#chat.replying) this.#chat.interrupt();
    else this.#send();
  }

  #send(): void {
    const field = this.renderRoot.querySelector("textarea");
    if (!field?.value.trim()) return;
    this.#following = true;
    void this.#chat.send(field.value.trim());
    field.value = "";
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
