// Finds or installs the browsers that the tests drive: from PATH, or as root with apt, or for Chromium by
// Playwright's download. Without Firefox or WebKitGTK, their tests skip. Without the headless shell, the
// tests use Chromium itself and take longer.
import { existsSync } from "node:fs";
import { chromium } from "playwright-core";
import { findProgram, npmProgram, run } from "../../wasm/toolchain/system.mjs";
import { installWithApt, mayUseApt } from "./apt.mjs";

/** @returns {string | undefined} */
export function findChromium() {
  const usualPlaces = [
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    chromium.executablePath(),
  ];
  return (
    process.env.NEXTWORD_CHROMIUM ||
    (findProgram("chromium", "chromium-browser", "google-chrome") ?? usualPlaces.find(existsSync))
  );
}

/**
 * Chromium's engine without the browser around it, which opens a page in a fraction of the time.
 * @returns {string | undefined}
 */
export function findHeadlessShell() {
  return process.env.NEXTWORD_CHROMIUM || findProgram("chromium-headless-shell");
}

/** @returns {string | undefined} */
export function findFirefox() {
  const usualPlaces = ["/Applications/Firefox.app/Contents/MacOS/firefox"];
  return (
    process.env.NEXTWORD_FIREFOX || (findProgram("firefox-esr", "firefox") ?? usualPlaces.find(existsSync))
  );
}

/**
 * WebKitGTK's WebDriver. Its browser has no headless mode, so it counts only together with Xvfb.
 * @returns {string | undefined}
 */
export function findWebKitDriver() {
  return findProgram("Xvfb") && findProgram("WebKitWebDriver");
}

const APT_PACKAGES = [
  { find: findChromium, packages: ["chromium"] },
  { find: findHeadlessShell, packages: ["chromium-headless-shell"] },
  { find: findFirefox, packages: ["firefox-esr"] },
  { find: findWebKitDriver, packages: ["webkit2gtk-driver", "xvfb"] },
];

/** Chromium is a must. The others are installed only where apt can do it. */
export async function installBrowsers() {
  const missing = APT_PACKAGES.filter(({ find }) => !find()).map(({ packages }) => packages);
  if (missing.length > 0 && mayUseApt()) await installWithApt("browsers", missing);
  if (!findChromium()) await run(npmProgram("playwright-core"), ["install", "chromium"]);
}
