// The string formats of JSON Schema. Validators differ at their edges, so each has two patterns.
import type { Dfa } from "./dfa.ts";
import { MAX_STEPS, withSteps } from "./limits.ts";
import { lazy } from "./memo.ts";
import { regexDfa } from "./regex.ts";

export interface Format {
  /** Texts that surely have the format. */
  narrow: () => Dfa;
  /** All texts that may have it, for where a text must not. */
  wide: () => Dfa;
  maxLength: number;
}

const HEX = "[0-9a-fA-F]";
const LEAP_YEAR = "(\\d\\d(0[48]|[2468][048]|[13579][26])|(0[48]|[2468][048]|[13579][26])00)";
const DAY = "((0[1-9]|1[0-2])-(0[1-9]|1\\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)";
const DATE = `((?!0000)\\d{4}-${DAY}|${LEAP_YEAR}-02-29)`;
const CLOCK = "([01]\\d|2[0-3]):[0-5]\\d";
const TIME = `${CLOCK}:[0-5]\\d(\\.\\d{1,9})?([zZ]|[+-]${CLOCK})`;
const DURATION_TIME = "T(\\d+H(\\d+M(\\d+S)?)?|\\d+M(\\d+S)?|\\d+S)";
const DURATION = `P((\\d+Y(\\d+M(\\d+D)?)?|\\d+M(\\d+D)?|\\d+D)(${DURATION_TIME})?|${DURATION_TIME}|\\d+W)`;

const LABEL = "[a-zA-Z0-9]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?";
const HOSTNAME = `${LABEL}(\\.${LABEL})*`;
const ATOM = "[\\w!#$%&'*+/=?^`{|}~-]+";
const EMAIL = `${ATOM}(\\.${ATOM})*@${LABEL}(\\.${LABEL})+`;
const OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
const IPV4 = `${OCTET}(\\.${OCTET}){3}`;
const GROUP = `${HEX}{1,4}`;
const IPV6 = [
  `(${GROUP}:){6}(${GROUP}:${GROUP}|${IPV4})`,
  ...[0, 1, 2, 3, 4, 5, 6, 7].map((before) => {
    const head = before === 0 ? ":" : `(${GROUP}:){${before}}`;
    const groups = before < 7 ? `(${GROUP}:){0,${6 - before}}${GROUP}` : "";
    return `${head}:(${groups}|${before < 6 ? `(${GROUP}:){0,${5 - before}}${IPV4}` : ""})?`;
  }),
].join("|");

/** RFC 3986's unreserved characters and sub-delimiters, and `more`. */
const uriCharacter = (more: string) => `([\\w.~!$&'()*+,;=${more}-]|%${HEX}{2})`;
const PATH = `(/${uriCharacter(":@")}*)*`;
const AUTHORITY = `//(${uriCharacter(":")}*@)?(${uriCharacter("")}*|\\[::1\\])(:\\d*)?`;
const ROOTED = `${AUTHORITY}${PATH}|/(${uriCharacter(":@")}+${PATH})?`;
const ENDING = `(\\?${uriCharacter(":@/?")}*)?(#${uriCharacter(":@/?")}*)?`;
const URI = `[a-zA-Z][a-zA-Z0-9+.-]*:(${ROOTED}|${uriCharacter(":@")}+${PATH})${ENDING}`;
const URI_REFERENCE = `${URI}|(${ROOTED}|${uriCharacter("@")}+${PATH})?${ENDING}`;
const VARIABLE = "\\w+(:[1-9]\\d{0,3}|\\*)?";
const POINTER = "(/([^~/]|~[01])*)*";
const BASE64 = "[A-Za-z0-9+/]";

/** The automata are kept, so they are built outside any one constraint's budget. */
function format(narrow: string, wide = "[^]*", maxLength = Infinity): Format {
  const build = (source: string) => lazy(() => withSteps(MAX_STEPS, () => regexDfa(source, "u", true)));
  return { narrow: build(narrow), wide: build(wide), maxLength };
}

const email = format(EMAIL, "[^]*@[^]*", 254);
const uri = format(URI, "[a-zA-Z][a-zA-Z0-9+.-]*:[^]*");
const uriReference = format(URI_REFERENCE);

export const FORMATS = new Map<unknown, Format>([
  ["date", format(DATE, "\\d{4}-\\d\\d-\\d\\d")],
  ["time", format(TIME, "\\d\\d:\\d\\d:[^]*")],
  ["date-time", format(`${DATE}[tT]${TIME}`, "\\d{4}-\\d\\d-\\d\\d[^]+")],
  ["duration", format(DURATION, "[+-]?P[^]*")],
  ["email", email],
  ["idn-email", email],
  ["hostname", format(HOSTNAME, "[\\w.-]*", 253)],
  ["idn-hostname", format(HOSTNAME, "[^:/@ ]*", 253)],
  ["ipv4", format(IPV4, "\\d+(\\.\\d+){3}")],
  ["ipv6", format(IPV6, "[0-9a-fA-F.]*:[0-9a-fA-F.]*:[^]*")],
  ["uri", uri],
  ["iri", uri],
  ["uri-reference", uriReference],
  ["iri-reference", uriReference],
  [
    "url",
    format(
      `(https?|ftp)://([a-zA-Z0-9]+(-[a-zA-Z0-9]+)*\\.)+[a-zA-Z]{2,}(:\\d{2,4})?(/${uriCharacter(":@/?#")}*)?`,
    ),
  ],
  [
    "uri-template",
    format(`([\\w.~!$&()*+,;=:@/?#-]|%${HEX}{2}|\\{[+#./;?&]?${VARIABLE}(,${VARIABLE})*\\})*`),
  ],
  ["uuid", format(`${HEX}{8}(-${HEX}{4}){3}-${HEX}{12}`, "(urn:uuid:)?[0-9a-fA-F-]{32,}")],
  ["json-pointer", format(POINTER, POINTER)],
  ["relative-json-pointer", format(`(0|[1-9]\\d*)(#|${POINTER})`, "\\d[^]*")],
  ["byte", format(`(${BASE64}{4})*(${BASE64}{2}==|${BASE64}{3}=)?`)],
]);
