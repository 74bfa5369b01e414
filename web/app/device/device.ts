import * as z from "zod/mini";
import { nameOf } from "../../elements/format.ts";
import { type ModelChoice, TOY } from "../../elements/state/model-choice.ts";
import { isKeyOf, savedModels } from "../../elements/state/saved-models.ts";
import type { Offer, SharedModel } from "../../elements/state/shared-model.ts";
import type { ModelIdentity } from "../../elements/state/shelf.ts";
import { Store } from "../../elements/state/store.ts";
import { work } from "../work/work.ts";
import { declined } from "./declined.ts";
import { persistence } from "./persistence.ts";
import type { Listed, Site } from "./site.ts";

const Choice = z.object({
  name: z.string(),
  /** Absent for the toy table. */
  source: z.optional(z.string()),
  /** Whether it was the site's own model. If so, the choice passes on to that model's successor. */
  ofSite: z.boolean(),
});

const LAST_CHOICE = work.define<z.infer<typeof Choice>>({
  name: "model",
  version: 1,
  label: "Last choice of model",
  parse: (text) => Choice.parse(JSON.parse(text)),
});

interface Host {
  readonly site: Site;
  readonly models: ModelChoice;
  readonly pending?: object;
}

/** Decides which model the page loads or offers, from what the site lists, what is saved and what the reader chose. */
export class Device extends Store {
  readonly #page: Host;
  /** Another tab's choice counts from the next visit. */
  readonly #last = work.open(LAST_CHOICE, () => undefined);
  #current: SharedModel;

  /** `savedModels` must have been read by now. */
  constructor(page: Host) {
    super();
    this.#page = page;
    const { site, models } = page;
    this.#current = models.current;
    if (site.starter) models.offerStarter(site.starter);
    savedModels.subscribe(() => this.notify());
    models.subscribe(() => {
      if (models.current !== this.#current) this.#noteUse(models.current);
      // A model just left must be freed first, or offering it would bring it straight back.
      setTimeout(() => this.#suggest());
    });
  }

  /** The model to offer for a chat. One that is saved comes first. */
  get chatOffer(): (Listed & { cached: boolean }) | undefined {
    const { site, models } = this.#page;
    // An older site.json does not say whether its model chats, and a saved one costs nothing to try.
    const able = site.models
      .map((listed) => ({ ...listed, cached: savedModels.has(listed.source) }))
      .filter(({ chat, cached, source }) => chat ?? (cached && source === site.own?.source))
      .filter(({ source }) => source !== models.current.source);
    return able.find(({ cached }) => cached) ?? able[0];
  }

  /** Loads what needs no click. The model of the address's link, if any, is on offer by now. */
  async start(linked: ModelIdentity | undefined): Promise<void> {
    const { site, models } = this.#page;
    const isPinned = Boolean(linked?.fingerprint ?? linked?.source);
    const needsToy = isPinned
      ? !linked?.name && !linked?.source
      : this.#last.value && !this.#last.value.source;
    const wanted = isPinned ? models.offered : this.#wantedUnlinked();
    if (wanted && !needsToy && savedModels.has(wanted.source)) {
      await models.load(wanted);
      if (isPinned || !this.isFormer(models.current.source) || !this.#followsSite) return;
      this.#suggest();
      if (this.#mayAutoload && navigator.onLine) await models.offered?.load();
      return;
    }
    if (wanted) models.offer(wanted);
    this.#suggest();
    const starts = !needsToy && !declined.has(site.starter?.source ?? "");
    const loads = !needsToy && this.#mayAutoload && (!isPinned || linked?.source === site.own?.source);
    await models.loadUnasked(loads, starts);
  }

  /** Loads what the reader has picked. */
  choose(offer: Offer): void {
    // These also load by themselves, so being in use does not show that they were chosen.
    if (offer === TOY || offer.role === "starter" || this.isFormer(offer.source)) this.#remember(offer);
    void this.#page.models.load(offer);
  }

  /** Puts a saved model in place of the toy table or the starter. It downloads nothing. */
  async loadSaved(): Promise<void> {
    await savedModels.refresh();
    const { site, models, pending } = this.#page;
    if (pending || !models.standsIn || models.offered?.loading) return;
    const candidates = [models.offered, this.#wantedUnlinked(), ...site.models];
    const saved = candidates.find((offer) => offer && !offer.role && savedModels.has(offer.source));
    if (saved) await models.load(saved);
  }

  /** What is deleted stays deleted, also on a site that loads its model unasked. */
  noteDeletion(key: string, source: string): void {
    const { own, starter } = this.#page.site;
    const last = this.#last.value;
    if (last?.source && !last.ofSite && isKeyOf(key, last.source)) this.#last.write(undefined);
    for (const model of [own, starter]) if (model && isKeyOf(key, model.source)) declined.add(model.source);
    // It may be the model of another site of this origin.
    if (source.startsWith(`${location.origin}/`)) declined.add(source);
  }

  /** A source under its real name, where that is known. */
  offerOf(source: string): Offer {
    const listed = this.#page.site.models.find((model) => model.source === source);
    const saved = savedModels.entries.find(({ key }) => isKeyOf(key, source));
    const chosen = this.#last.value?.source === source ? this.#last.value : undefined;
    const known = chosen?.name ?? saved?.name;
    return listed ?? { source, name: known ?? nameOf(source), nameIsGuess: known === undefined };
  }

  /** Whether the site served this model before its owner changed it. */
  isFormer(source: Offer["source"]): boolean {
    const { own, models } = this.#page.site;
    if (!own || typeof source !== "string" || models.some((model) => model.source === source)) return false;
    const last = this.#last.value;
    return (
      source.startsWith(new URL("models/", document.baseURI).href) ||
      (!!last?.ofSite && last.source === source)
    );
  }

  get #mayAutoload(): boolean {
    const { site, models } = this.#page;
    const source = site.own?.source;
    return (
      site.autoload && source !== undefined && models.offered?.source === source && !declined.has(source)
    );
  }

  /** Whether the reader has no model of their own choosing. */
  get #followsSite(): boolean {
    const last = this.#last.value;
    return !last?.source || last.ofSite;
  }

  #wantedUnlinked(): Offer | undefined {
    const { own } = this.#page.site;
    const last = this.#last.value;
    if (last?.source && !this.#followsSite) return this.offerOf(last.source);
    if (own && savedModels.has(own.source)) return last?.ofSite ? own : undefined;
    // The site's earlier model serves until its new one has been fetched. The largest is not its starter.
    const former = savedModels.entries
      .filter(({ key, source }) => this.isFormer(source) && isKeyOf(key, source))
      .sort((a, b) => b.bytes - a.bytes);
    const standIn = former.find(({ source }) => source === last?.source) ?? former[0];
    return standIn && this.offerOf(standIn.source);
  }

  /** A reader on the toy table, a starter or an earlier model always has the site's model one click away. */
  #suggest(): void {
    const { site, models } = this.#page;
    const { standsIn, current, offered } = models;
    const [suggested] = site.models;
    if (offered || !suggested || suggested.source === current.source) return;
    if (standsIn || this.isFormer(current.source)) void models.offer(suggested).measure();
  }

  #noteUse(current: SharedModel): void {
    this.#current = current;
    const { source, role, model } = current;
    if (typeof source !== "string") return;
    if (model?.info.cached) declined.remove(source);
    if (role === "starter") return;
    if (!this.isFormer(source)) this.#remember(current);
    if (model?.info.cached) void persistence.askOnce();
  }

  #remember({ name, source }: Offer): void {
    const ofSite = source === this.#page.site.own?.source;
    this.#last.write({ name, ofSite, ...(typeof source === "string" && { source }) });
  }
}
