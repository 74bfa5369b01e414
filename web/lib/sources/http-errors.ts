import { NextwordError } from "../errors.ts";
import { node } from "../platform.ts";

export class StatusError extends NextwordError {
  readonly status: number;
  readonly hub: boolean;

  constructor(url: string, response: Response, hub: boolean) {
    super("network", `${url} answered HTTP ${response.status}. ${adviceFor(response, hub)}`.trim());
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

function adviceFor({ status, headers }: Response, hub: boolean): string {
  if (status === 401 && hub) {
    return "The name is misspelt, or the model is private or gated and needs a valid hubToken.";
  }
  if (status === 403 && hub)
    return "If the model is gated, accept its terms on its page and pass a hubToken.";
  if (status === 401 || status === 403) return "The server refuses access.";
  if (status === 429) {
    const seconds = Number(headers.get("retry-after"));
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
