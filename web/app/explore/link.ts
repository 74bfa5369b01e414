import {
  DEFAULTS,
  parseSettings,
  SETTING_KEYS,
  type Settings,
  settingName,
} from "../../elements/state/settings.ts";
import type { ModelIdentity } from "../../elements/state/shelf.ts";

const VERSION = "1";
/** Punctuation at the end of these may be their own. */
const FREE_TEXT = ["prompt", "continuation", "choices", "regex", "json-schema", "name", "model"];

/**
 * What the address holds after its "#", as in `v=1&prompt=The+cat&temperature=0.8&seed=7&tokens=1.9&at=1`.
 *
 * - `v` is the version. Each setting goes by its attribute's name. One that is left out has its default, and
 *   `seed` 0.
 * - `name`, `model` and `fingerprint` are the model's. The toy table has no name or source, and a local file no
 *   source.
 * - `tokens` has the chosen ids between dots, and `at` is the index of the selected one, or by default the text's
 *   end.
 */
export interface Link {
  settings: Settings;
  tokens: number[];
  cursor: number;
  model: ModelIdentity;
  /** The digits at which the link breaks off inside its tokens. They may be a whole id, or the start of one. */
  stub?: number;
}

/** The model comes before the tokens and `at` after them, so that a link which is cut off can be told and replayed. */
export function encodeLink({ settings, tokens, cursor, model }: Link): string {
  const fields = new URLSearchParams({ v: VERSION });
  for (const key of SETTING_KEYS) {
    if (key === "seed" || settings[key] !== DEFAULTS[key])
      fields.set(settingName(key), String(settings[key]));
  }
  if (model.name) fields.set("name", model.name);
  if (model.source) fields.set("model", model.source);
  if (model.fingerprint) fields.set("fingerprint", model.fingerprint);
  if (tokens.length > 0) {
    fields.set("tokens", tokens.join("."));
    fields.set("at", String(cursor));
  }
  return fields.toString();
}

export function isAddress(source: string): boolean {
  return /^(hf:|https?:\/\/)/.test(source);
}

function wholeNumber(field: string, text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new RangeError(`${field} must hold whole numbers, not "${text}".`);
  return Number(text);
}

/** Throws if the link is damaged, or of a version that this page does not know. */
export function decodeLink(fragment: string): Link {
  const fields = new URLSearchParams(fragment);
  const [lastName = "", lastValue = ""] = [...fields].at(-1) ?? [];
  // A link that ends a sentence often takes the full stop or the bracket with it.
  const end = [...lastValue].findLastIndex((character) => /[\p{L}\p{N}]/u.test(character)) + 1;
  if (!FREE_TEXT.includes(lastName)) fields.set(lastName, [...lastValue].slice(0, end).join(""));
  const field = (name: string): string | undefined => fields.get(name) ?? undefined;
  if (field("v") !== VERSION) {
    const found = field("v") ?? "none";
    const version = /^\w+$/.test(found) ? found : JSON.stringify(found);
    throw new RangeError(`It is of version ${version}, and this page reads version ${VERSION}.`);
  }
  const settings = parseSettings((key) => field(settingName(key)));
  const source = field("model");
  if (source !== undefined && !isAddress(source))
    throw new RangeError("model must be a hub name or a web address.");
  const listed = field("tokens");
  const tokens = listed ? listed.split(".").map((text) => wholeNumber("tokens", text)) : [];
  // The page writes a seed, and never ends on the tokens. A link that was typed by hand may.
  const stub = lastName === "tokens" && fields.has("seed") ? tokens.pop() : undefined;
  return {
    settings,
    tokens,
    cursor: wholeNumber("at", field("at") || String(tokens.length)),
    model: { name: field("name") ?? source, source, fingerprint: field("fingerprint") || undefined },
    stub,
  };
}
