import { thisSite } from "../work/keys.ts";

/**
 * A reload asks for the address as it stood when the key was pressed, and that is a moment behind the explorer. So a
 * tab that is leaving notes the address that it `meant`, and takes it up again if it was reloaded.
 */
export function carryAddressOverReloads(meant: () => string | undefined): void {
  const key = `nextword.address.v1${thisSite()}`;
  const [visit] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const note = (address?: string): void =>
    unlessRefused(() => (address ? sessionStorage.setItem(key, address) : sessionStorage.removeItem(key)));
  unlessRefused(() => {
    const address = sessionStorage.getItem(key);
    if (address && visit?.type === "reload") history.replaceState(null, "", address);
  });
  addEventListener("pageshow", () => note());
  addEventListener("pagehide", () => note(meant()));
  note();
}

function unlessRefused(use: () => void): void {
  try {
    use();
  } catch {
    // The address serves as it is, and the work store reports the refusal.
  }
}
