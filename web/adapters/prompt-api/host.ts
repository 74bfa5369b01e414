/** The one model behind all sessions of a `LanguageModel`. */
import { type LoadOptions, type Model, type ModelSource, type Progress, probe } from "nextword";
import { abortable } from "../../shared/abortable.ts";
import { isModel, LazyModel } from "../lazy-model.ts";
import type { Monitor } from "./events.ts";

/** Programs often make a session for each task, so the model outlives its last session by a while. */
const IDLE_MILLISECONDS = 60_000;

export class Host {
  readonly #given: Model | ModelSource;
  readonly #options: LoadOptions | undefined;
  readonly #monitors = new Set<Monitor>();
  readonly #disposal = new AbortController();
  #lazy: LazyModel;
  #loaded: Model | undefined;
  #loading: Promise<Model> | undefined;
  #phase: Progress["phase"] | undefined;
  #users = 0;
  #idle: ReturnType<typeof setTimeout> | undefined;

  constructor(given: Model | ModelSource, options: LoadOptions | undefined) {
    this.#given = given;
    this.#options = options;
    this.#lazy = this.#unloaded();
  }

  /** Aborts when the host is disposed of. */
  get signal(): AbortSignal {
    return this.#disposal.signal;
  }

  /** The model, if it can be had without loading. */
  get loaded(): Model | undefined {
    return isModel(this.#given) ? this.#given : this.#loaded;
  }

  async availability(): Promise<Availability> {
    if (this.signal.aborted) return "unavailable";
    if (this.loaded) return "available";
    if (this.#loading && this.#phase === "download") return "downloading";
    const { downloadBytes } = await probe(this.#given as ModelSource, this.#options);
    if (downloadBytes === 0 || this.loaded) return "available";
    return this.#loading ? "downloading" : "downloadable";
  }

  /** An abort ends this wait, but not the download, as the specification asks. */
  async load(monitor: Monitor, signal: AbortSignal): Promise<Model> {
    this.#monitors.add(monitor);
    try {
      this.#loading ??= this.#open();
      return await abortable(this.#loading, [signal]);
    } finally {
      this.#monitors.delete(monitor);
    }
  }

  /** Keeps the model in memory until `signal` aborts. */
  holdUntil(signal: AbortSignal): void {
    this.#users++;
    clearTimeout(this.#idle);
    signal.addEventListener("abort", () => {
      if (--this.#users === 0) this.#unloadLater();
    });
  }

  /** The next session loads the model again. */
  unload(model = this.#loaded): void {
    if (model !== this.#loaded) return;
    this.#lazy.dispose();
    this.#lazy = this.#unloaded();
    this.#loaded = undefined;
  }

  dispose(): void {
    this.#disposal.abort(new DOMException("The LanguageModel has been disposed of.", "InvalidStateError"));
    clearTimeout(this.#idle);
    this.#lazy.dispose();
  }

  async #open(): Promise<Model> {
    try {
      this.#loaded = await this.#lazy.get(undefined);
      return this.#loaded;
    } finally {
      this.#loading = undefined;
    }
  }

  #unloadLater(): void {
    this.#idle = setTimeout(() => (this.#loading ? this.#unloadLater() : this.unload()), IDLE_MILLISECONDS);
    // The wait must not keep Node alive.
    this.#idle.unref?.();
  }

  #unloaded(): LazyModel {
    const onProgress = (progress: Progress): void => {
      const { phase, loaded, total } = progress;
      this.#phase = phase;
      // The last event says that the model is there, which a download's last byte does not.
      if (phase === "download" && total && loaded < total)
        for (const monitor of this.#monitors) monitor.report(loaded / total);
      this.#options?.onProgress?.(progress);
    };
    return new LazyModel(
      this.#given,
      isModel(this.#given) ? this.#options : { ...this.#options, onProgress },
    );
  }
}
