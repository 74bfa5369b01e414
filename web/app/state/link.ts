import {
  DEFAULTS,
  parseSetting,
  SETTING_KEYS,
  type Settings,
  settingName,
} from "../../elements/state/settings.ts";

const VERSION = "1";

/** What the address holds. docs/embedding.md describes the format. */
export interface Link {
  settings: Settings;
  tokens: number[];
  cursor: number;
  /** With no name, the link was made on the toy table. With no source, on files from a disk. */
  model: { name?: string; source?: string; fingerprint?: string };
}

export function encodeLink({ settings, tokens, cursor, model }: Link): string {
  const fields = new URLSearchParams({ v: VERSION });
  for (const key of SETTING_KEYS) {
    if (settings[key] !== DEFAULTS[key]) fields.set(settingName(key), String(settings[key]));
  }
  if (tokens.length > 0) fields.set("tokens", tokens.join("."));
  if (cursor < tokens.length) fields.set("at", String(cursor));
  if (model.name) fields.set("name", model.name);
  if (model.source) fields.set("model", model.source);
  if (model.fingerprint) fields.set("fingerprint", model.fingerprint);
  return fields.toString();
}

function wholeNumber(field: string, text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new RangeError(`${field} must hold whole numbers, not "${text}".`);
  return Number(text);
}

/** Throws if the link is damaged, or of a version that this page does not know. */
export function decodeLink(fragment: string): Link {
  const fields = new URLSearchParams(fragment);
  const field = (name: string): string | undefined => fields.get(name) ?? undefined;
  if (field("v") !== VERSION) {
    throw new RangeError(`It is of version ${field("v") ?? "none"}, and this page reads version ${VERSION}.`);
  }
  const settings = { ...DEFAULTS };
  for (const key of SETTING_KEYS) {
    const text = field(settingName(key));
    if (text !== undefined) Object.assign(settings, parseSetting(key, text));
  }
  const source = field("model");
  if (source !== undefined && !/^(hf:|https?:\/\/)/.test(source)) {
    throw new RangeError("model must be a hub name or a web address.");
  }
  const tokens =
    field("tokens")
      ?.split(".")
      .map((text) => wholeNumber("tokens", text)) ?? [];
  return {
    settings,
    tokens,
    cursor: wholeNumber("at", field("at") ?? String(tokens.length)),
    model: { name: field("name") ?? source, source, fingerprint: field("fingerprint") },
  };
}
