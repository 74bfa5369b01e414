import { NextwordError } from "./errors.ts";

/** Imports one of the package's files by its full URL, which users' bundlers have chosen. */
export async function importScript<Exports>(url: string): Promise<Exports> {
  try {
    return await import(/* @vite-ignore */ /* webpackIgnore: true */ url);
  } catch (cause) {
    const hint = "It must be reachable, and a Content-Security-Policy must allow it in script-src.";
    throw new NextwordError("environment", `Could not load ${url}. ${hint}`, { cause });
  }
}
