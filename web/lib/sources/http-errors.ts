import { NextwordError } from "../errors.ts";
import { node } from "../platform.ts";

export class StatusError extends NextwordError {
  readonly status: number;
  readonly hub: boolean;

  constructor(url: string, response: Response, hub: boolean, hasToken: boolean) {
    const isRefusal = response.status === 401 || response.status === 403;
    const advice = hub && isRefusal ? accessAdvice(url, response, hasToken) : adviceFor(response);
    super("network", `${url} answered HTTP ${response.status}. ${advice}`.trim());
    this.status = response.status;
    this.hub = hub;
  }
}

/** The bytes so far cannot be continued, so the load must start over. */
export class ChangedError extends NextwordError {
  constructor(url: string) {
    super(
      "network",
      `The download of ${url} keeps breaking off, or the file keeps changing. Try again later.`,
    );
  }
}

/** A page's visitor has no way to pass a token, but can fetch the files while signed in to the hub. */
function accessAdvice(url: string, { status, headers }: Response, hasToken: boolean): string {
  const isGated = status === 403 || headers.get("x-error-code") === "GatedRepo";
  const page = url.replace(/\/resolve\/.*/, "");
  const cause = isGated
    ? "The model is gated, or private."
    : "The name is misspelt, or the model is private or gated.";
  return node || hasToken
    ? `${cause} For a gated one, accept its terms at ${page} and pass a valid hubToken.`
    : `${cause} Choose an open model, or sign in at ${page}, accept its terms, download its files and open them from your device.`;
}

function adviceFor({ status, headers }: Response): string {
  if (status === 401 || status === 403) return "The server refuses access.";
  if (status === 429) {
    // The hub writes RateLimit: "resolvers";r=0;t=55, and no Retry-After.
    const reset = /;\s*t=(\d+)/.exec(headers.get("ratelimit") ?? "")?.[1];
    const seconds = Number(headers.get("retry-after")) || Number(reset);
    return `The server is limiting requests. Try again ${seconds ? `in ${seconds} seconds` : "later"}.`;
  }
  return status >= 500 ? "The server has a problem. Try again later." : "";
}

/** Browsers hide why a request failed, so this names what it can have been. */
export function connectionError(url: string, cause: unknown): NextwordError {
  const error = cause as Error;
  let reason = (error.cause as NodeJS.ErrnoException | undefined)?.code ?? error.message;
  if (!node && !navigator.onLine) {
    reason = "the device is offline, and the model is not cached";
  } else if (!node && error instanceof TypeError && new URL(url).origin !== origin) {
    reason =
      "the server is unreachable, or it sends no Access-Control-Allow-Origin header (CORS), " +
      "or the page's Content-Security-Policy leaves it out of connect-src";
  }
  return new NextwordError("network", `Cannot download ${url}: ${reason}.`, { cause });
}
