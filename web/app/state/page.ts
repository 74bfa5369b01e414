import { nameOf } from "../../elements/format.ts";
import type { Context } from "../../elements/state/experiment.ts";
import { ModelChoice, TOY } from "../../elements/state/model-choice.ts";
import { Run } from "../../elements/state/run.ts";
import { Setup } from "../../elements/state/setup.ts";
import { Store, toError } from "../../elements/state/store.ts";
import { decodeLink, encodeLink, type Link } from "./link.ts";
import type { Site } from "./site.ts";

/** Browsers limit how often a page may rewrite its address. */
const ADDRESS_DELAY_MS = 350;

/** What all the page's views share: the model, the explorer's text and the address. */
export class Page extends Store implements Context {
  readonly site: Site;
  readonly models = new ModelChoice();
  readonly setup = new Setup({ temperature: 0.8, topP: 0.9 });
  readonly run = new Run(this).start();
  /** The address's path, such as ["lessons", "3"]. It is empty for the explorer. */
  route: string[] = [];
  /** A link that waits for its model, or for the reader's word. */
  pending?: Link;
  linkError?: Error;
  readonly #opening = this.setup.settings;
  #timer?: ReturnType<typeof setTimeout>;

  constructor(site: Site) {
    super();
    this.site = site;
    if (site.starter) this.models.offerStarter(site.starter);
    this.#readAddress();
    this.#suggest();
    const linked = this.pending?.model;
    const source = site.models[0]?.source;
    const wanted = !linked?.fingerprint || linked.source === source;
    const needsToy = linked?.fingerprint !== undefined && linked.name === undefined;
    if (!needsToy)
      void this.models.loadUnasked(site.autoload && wanted && this.models.offered?.source === source);
    addEventListener("hashchange", () => this.#readAddress());
    this.models.subscribe(() => {
      // A model just left must be freed first, or offering it would bring it straight back.
      setTimeout(() => this.#suggest());
      this.#replayUnlessEdited();
    });
    for (const store of [this.run, this.setup]) store.subscribe(() => this.#writeAddressSoon());
  }

  /** The address that replays the explorer as it stands. */
  get url(): string {
    const { steps, cursor, settings } = this.run;
    const { current, starter } = this.models;
    // A reload while the starter is on its way must not pin the reader to the toy table.
    const { isTable, name, source, model } = starter?.loading && steps.length === 0 ? starter : current;
    const identity = isTable ? {} : { name, source: typeof source === "string" ? source : undefined };
    const fragment = encodeLink({
      settings,
      cursor,
      tokens: steps.map(({ id }) => id),
      model: { ...identity, fingerprint: model?.info.fingerprint },
    });
    return new URL(`#${fragment}`, location.href).href;
  }

  /** Whether the model in use is the one that the pending link was made with. */
  get canReplay(): boolean {
    const wanted = this.pending?.model;
    const { model, source } = this.models.current;
    if (!wanted || !model) return false;
    return wanted.fingerprint
      ? wanted.fingerprint === model.info.fingerprint
      : !wanted.source || wanted.source === source;
  }

  replayLink(): void {
    const { pending } = this;
    if (!pending) return;
    this.dismissLink();
    this.setup.change({ prompt: pending.settings.prompt });
    void this.run.replay(pending.tokens, pending.cursor);
  }

  dismissLink(): void {
    this.pending = this.linkError = undefined;
    this.#writeAddressSoon();
    this.notify();
  }

  /** A reader on the toy table or a starter always has a full model one click away. */
  #suggest(): void {
    const { standsIn, current, offered } = this.models;
    const [suggested] = this.site.models;
    if (!standsIn || offered || !suggested || suggested.source === current.source) return;
    void this.models.offer(suggested).measure();
  }

  #readAddress(): void {
    const fragment = location.hash.slice(1);
    const isLink = fragment.includes("=");
    this.route = isLink ? [] : fragment.split("/").filter(Boolean);
    if (isLink && location.href !== this.url) this.#open(fragment);
    if (!isLink) this.#writeAddressSoon();
    this.notify();
  }

  #open(fragment: string): void {
    this.pending = this.linkError = undefined;
    try {
      const link = decodeLink(fragment);
      this.pending = link;
      this.setup.change(link.settings);
      this.#offerModelOf(link);
      this.#replayUnlessEdited();
    } catch (thrown) {
      this.linkError = new Error(`This link cannot be opened. ${toError(thrown).message}`);
    }
  }

  /** Offers only: a link causes no request to the address that it names. */
  #offerModelOf({ model: { name, source, fingerprint } }: Link): void {
    if (source && source === this.models.starter?.source) return;
    if (source) {
      const listed = this.site.models.find((model) => model.source === source);
      this.models.offer(listed ?? { source, name: nameOf(source) });
    } else if (fingerprint && !name && !this.models.current.isTable) {
      void this.models.load(TOY);
    }
  }

  /** A prompt that the reader typed while the link's model loaded is not replaced unasked. */
  #replayUnlessEdited(): void {
    if (!this.pending || !this.canReplay) return;
    if (this.pending.settings.prompt === this.setup.settings.prompt) this.replayLink();
    else if (this.pending.tokens.length === 0) this.dismissLink();
    else this.#writeAddressSoon();
  }

  #writeAddressSoon(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      const untouched = this.setup.settings === this.#opening && this.run.steps.length === 0;
      const keepsLink = this.linkError || (this.pending && !this.canReplay);
      if (this.route.length > 0 || keepsLink || (untouched && !location.hash)) return;
      history.replaceState(null, "", this.url);
    }, ADDRESS_DELAY_MS);
  }
}
