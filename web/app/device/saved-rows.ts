import { isKeyOf, type SavedEntry, savedModels, type Unfinished } from "../../elements/state/saved-models.ts";
import type { Offer } from "../../elements/state/shared-model.ts";
import type { Page } from "../page.ts";

/** One thing that takes up room in the cache. */
export interface SavedRow {
  id: string;
  /** More than one if several names share a copy. */
  entries: { key: string; source: string }[];
  name: string;
  note: string;
  bytes: number;
  state: "whole" | "unfinished" | "downloading";
  /** Absent if this page cannot load it. */
  offer?: Offer;
}

type Namer = Pick<Page, "device" | "site">;

export function savedRows(page: Namer): SavedRow[] {
  const { entries, unfinished } = savedModels;
  const copies = entries.filter(({ sameAs }) => !sameAs);
  return [
    ...copies.map((first) =>
      wholeRow(
        page,
        first,
        entries.filter(({ sameAs }) => sameAs === first.key),
      ),
    ),
    ...unfinished.map((download) => unfinishedRow(page, download)),
  ];
}

export function deleteRows({ device }: Namer, rows: readonly SavedRow[]): Promise<void> {
  const entries = rows.flatMap((row) => row.entries);
  for (const { key, source } of entries) device.noteDeletion(key, source);
  return savedModels.delete(entries.map(({ key }) => key));
}

function wholeRow({ device, site }: Namer, first: SavedEntry, others: SavedEntry[]): SavedRow {
  const entries = [first, ...others];
  const listed = site.models.find(({ source }) => entries.some(({ key }) => isKeyOf(key, source)));
  const { key, source, bytes } = first;
  const offer = listed ?? device.offerOf(source);
  const row = { id: key, entries, name: offer.name, bytes, state: "whole" } as const;
  if (listed) return { ...row, offer, note: "" };
  if (key.endsWith("#tokenizer")) return { ...row, note: "Its tokenizer only" };
  if (!isKeyOf(key, source)) return { ...row, note: "Saved by another page, with other settings" };
  return { ...row, offer, note: device.isFormer(source) ? "An earlier model of this site" : source };
}

function unfinishedRow({ device }: Namer, { key, source, bytes, active }: Unfinished): SavedRow {
  const offer = source ? device.offerOf(source) : undefined;
  return {
    id: key,
    entries: [{ key, source }],
    name: offer?.name ?? "An unnamed model",
    note: active ? "Downloading now" : "Unfinished download",
    bytes,
    state: active ? "downloading" : "unfinished",
    offer: offer && isKeyOf(key, offer.source) ? offer : undefined,
  };
}
