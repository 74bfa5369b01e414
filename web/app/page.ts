import type { Context } from "../elements/state/experiment.ts";
import { ModelChoice, TOY } from "../elements/state/model-choice.ts";
import { Run } from "../elements/state/run.ts";
import { idsOf, type Script } from "../elements/state/script.ts";
import { Setup } from "../elements/state/setup.ts";
import { identify, type ModelIdentity } from "../elements/state/shelf.ts";
import { fileError, Store } from "../elements/state/store.ts";
import { Device } from "./device/device.ts";
import type { Site } from "./device/site.ts";
import { Desk } from "./explore/desk.ts";
import { decodeLink, encodeLink, type Link } from "./explore/link.ts";
import { carryAddressOverReloads } from "./explore/reload.ts";
import { type Replay, replayOfLink, replayOfWriting } from "./explore/replay.ts";
import { readSavedRun } from "./explore/saved-run.ts";
import { StoredShelf } from "./explore/stored-shelf.ts";

/** Browsers limit how often a page may rewrite its address. */
const ADDRESS_DELAY_MS = 350;

/** What all the page's views share: the model, the explorer's text and the address. */
export class Page extends Store implements Context {
  readonly site: Site;
  readonly models = new ModelChoice();
  readonly device: Device;
  readonly setup = new Setup({ temperature: 0.8, topP: 0.9 });
  readonly run = new Run(this, new StoredShelf()).start();
  /** The address's path, such as ["lessons", "3"]. It is empty for the explorer. */
  route: string[] = [];
  /** A link, a saved run or an earlier text that waits for its model, or for the reader's word. */
  pending?: Replay;
  linkError?: Error;
  /** The last link, if it broke off inside its tokens. */
  cutOff?: Link;
  readonly #desk = new Desk(this.setup, this.run.shelf, () => this.#clearAddress());
  #replays = 0;
  #timer?: ReturnType<typeof setTimeout>;

  constructor(site: Site) {
    super();
    this.site = site;
    this.device = new Device(this);
    carryAddressOverReloads(() => (this.#ownsAddress ? this.url : undefined));
    this.#readAddress();
    this.run.onReopen = (writing) => this.#open(replayOfWriting(writing));
    void this.device.start(this.pending?.model);
    addEventListener("hashchange", () => this.#readAddress());
    this.models.subscribe(() => this.#replayUnlessEdited());
    for (const store of [this.run, this.setup]) store.subscribe(() => this.#writeAddressSoon());
  }

  /** The address that replays the explorer as it stands. */
  get url(): string {
    const { steps, cursor, settings } = this.run;
    const { current, starter, offered } = this.models;
    // A reload while a model is on its way must not pin the reader to the toy table.
    const coming = current.isTable && steps.length === 0 && [starter, offered].find((each) => each?.loading);
    const fragment = encodeLink({
      settings,
      cursor,
      tokens: idsOf(steps),
      model: identify(coming || current),
    });
    return new URL(`#${fragment}`, location.href).href;
  }

  /** Whether the model in use is the one that the pending link was made with. */
  get canReplay(): boolean {
    const wanted = this.pending?.model;
    const { name, source, fingerprint } = identify(this.models.current);
    if (!wanted || !fingerprint) return false;
    if (wanted.fingerprint === fingerprint) return true;
    // A link that was typed by hand or cut off has no fingerprint, or only its start.
    const isNamed = wanted.source ? wanted.source === source : !wanted.name || wanted.name === name;
    return isNamed && fingerprint.startsWith(wanted.fingerprint ?? "");
  }

  openLink(link: Link): void {
    this.#open(replayOfLink(link));
    this.cutOff = link.stub === undefined ? undefined : link;
  }

  async openSavedRun(file: File): Promise<void> {
    try {
      this.#open(await readSavedRun(file));
    } catch (thrown) {
      this.linkError = fileError(file.name, thrown);
      this.notify();
    }
  }

  /** The text on show is never lost by this: it becomes a branch, or an earlier text. */
  replayLink(script: Script | undefined = this.pending?.script): void {
    const { pending } = this;
    if (!pending) return;
    this.pending = undefined;
    this.#desk.replace({ ...this.setup.settings, prompt: pending.settings.prompt });
    this.notify();
    if (!script) return;
    // Until the text is rebuilt, the address must keep the link.
    this.#replays++;
    void this.run.replay(script).then(() => {
      this.#replays--;
      this.#writeAddressSoon();
    });
  }

  dismissLink(): void {
    this.pending = this.linkError = this.cutOff = undefined;
    this.#writeAddressSoon();
    this.notify();
  }

  #readAddress(): void {
    const fragment = location.hash.slice(1);
    const isLink = fragment.includes("=");
    this.route = isLink ? [] : fragment.split("/").filter(Boolean);
    if (isLink && location.href !== this.url) this.#openAddress();
    if (!isLink) this.#writeAddressSoon();
    this.notify();
  }

  #openAddress(): void {
    try {
      this.openLink(decodeLink(location.hash.slice(1)));
    } catch (thrown) {
      this.pending = this.cutOff = undefined;
      this.linkError = fileError("This link", thrown);
    }
  }

  #open(replay: Replay): void {
    this.linkError = this.cutOff = undefined;
    this.pending = replay;
    this.#desk.replace(replay.settings);
    this.#offerModel(replay.model);
    this.#replayUnlessEdited();
    this.notify();
  }

  /** Offers only: a link causes no request to the address that it names. */
  #offerModel({ name, source, fingerprint }: ModelIdentity): void {
    if (source && source === this.models.starter?.source) return;
    if (source) {
      this.models.offer(this.device.offerOf(source));
    } else if (fingerprint && !name && !this.models.current.isTable) {
      void this.models.load(TOY);
    }
  }

  /** A prompt that the reader typed while the link's model loaded is not replaced unasked. */
  #replayUnlessEdited(): void {
    if (!this.pending || !this.canReplay) return;
    if (this.pending.settings.prompt === this.setup.settings.prompt) this.replayLink();
    else if (!this.pending.script?.tokens.length) this.dismissLink();
    else this.#writeAddressSoon();
  }

  /** Whether the address should follow the explorer. */
  get #ownsAddress(): boolean {
    const untouched = this.#desk.untouched && this.run.steps.length === 0;
    const keepsLink = this.linkError || this.#replays > 0 || (this.pending && !this.canReplay);
    return this.route.length === 0 && !keepsLink && !(untouched && !location.hash);
  }

  #writeAddressSoon(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      if (this.#ownsAddress) history.replaceState(null, "", this.url);
    }, ADDRESS_DELAY_MS);
  }

  /** Or else a reload would bring back an erased prompt. */
  #clearAddress(): void {
    if (this.route.length === 0) history.replaceState(null, "", location.pathname + location.search);
    this.dismissLink();
  }
}
