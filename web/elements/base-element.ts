import {
  type CSSResultGroup,
  css,
  html,
  LitElement,
  nothing,
  type PropertyDeclarations,
  type PropertyValues,
  type TemplateResult,
} from "lit";
import { Frame, frameStyles } from "./host/frame.ts";
import { keepKeysInside } from "./keys.ts";
import type { Context, Experiment } from "./state/experiment.ts";
import { ModelChoice } from "./state/model-choice.ts";
import { type ModelValue, modelOffer, type Table, tableOffer } from "./state/offers.ts";
import { isUnrecorded } from "./state/recording.ts";
import {
  DEFAULTS,
  parseSetting,
  SETTING_KEYS,
  type SettingKey,
  type Settings,
  settingName,
} from "./state/settings.ts";
import { Setup } from "./state/setup.ts";
import { toError } from "./state/store.ts";
import { errorNote } from "./views/controls.ts";
import { unrecordedNotice } from "./views/dead-end.ts";
import { modelBar, modelBarStyles } from "./views/model-bar.ts";
import { Watch } from "./watch.ts";

type ExperimentClass<T extends Experiment = Experiment> = new (context: Context) => T;

const SOURCES = ["model", "table", "recording", "starter"] as const;

/**
 * What the elements of docs/elements.md share. Each member below, and each of the {@link Settings}, is both a
 * property and an attribute, such as `modelBytes` and `model-bytes`.
 *
 * | Event | When | `detail` |
 * | --- | --- | --- |
 * | `nextword-load` | A model comes into use. | `name`, `fingerprint`, and whether it is a `table` or a `recording` |
 * | `nextword-change` | The reader changes a setting. | All the settings |
 * | `nextword-token` | The explorer adds a token. | `id`, `text`, `logprob` and `rank` |
 * | `nextword-error` | Something fails, or an attribute is invalid. | `error` |
 *
 * | CSS property | What it sets |
 * | --- | --- |
 * | `--nextword-text`, `--nextword-muted` | Text, and secondary text |
 * | `--nextword-background` | The colour that controls and tints match. By default it is read from the page. |
 * | `--nextword-surface`, `--nextword-line` | Panels and rules |
 * | `--nextword-accent` | Bars and controls |
 * | `--nextword-highlight` | The chosen token, surprise and loops |
 * | `--nextword-font`, `--nextword-text-font` | The typefaces of the controls, and of the model's text |
 * | `--nextword-font-size` | The size that the rest scales with, by default 15/16 of the reader's own |
 * | `--nextword-radius` | Corners |
 *
 * In these, `light-dark()` follows the colour that is really behind the element. Over a picture, a gradient or a
 * middling colour, an element stands on a panel of its own, unless you set its text or background colour. In a
 * layout that shrinks to fit, it takes up to 1,200 px. In a right-to-left page it stays left to right, and the
 * model's text takes its own direction. What is typed in its fields does not reach the page's shortcuts, but
 * Escape, Tab and most Ctrl or Cmd keys do.
 */
export abstract class BaseElement extends LitElement {
  static override properties: PropertyDeclarations = {
    model: {},
    modelBytes: { type: Number, attribute: "model-bytes" },
    table: {},
    recording: {},
    starter: {},
    autoload: { type: Boolean },
    context: { attribute: false },
    ...Object.fromEntries(SETTING_KEYS.map((key) => [key, { attribute: settingName(key) }])),
  };

  static override styles: CSSResultGroup = [
    frameStyles,
    modelBarStyles,
    css`
      .model-bar {
        padding-bottom: 0.8em;
        border-bottom: 1px solid var(--line);
      }
    `,
  ];

  /**
   * The URL of a GGUF file or a checkpoint's folder, or a name that `load` takes. Elements with the same one share
   * a copy, which is freed when the last leaves the page. The property also takes a loaded model or the promise of
   * one, which is used without a click and stays yours to dispose of.
   */
  declare model?: ModelValue | null;
  /** The size to state on the button. With it, the model's host gets no request before the click. */
  declare modelBytes?: number;
  /** A table of weights, in use until `model` has loaded. The attribute takes it as JSON. */
  declare table?: Table | string | null;
  /**
   * The URL of a recording, in use until `model` has loaded. If it fails to load, the table is used. When the
   * model that was recorded takes over, the explorer keeps the reader's text.
   */
  declare recording?: string | null;
  /** A very small model that loads without a click, in use until `model` has loaded. */
  declare starter?: string | null;
  /** Loads `model` without a click, after the starter if there is one. */
  declare autoload?: boolean;
  /** @internal The page's own model and settings, in place of those from the attributes. */
  declare context?: Context;

  protected readonly frame = new Frame(this);
  /** Whether the view shows its experiments' failures itself, beside the control that caused them. */
  protected readonly placesFailures: boolean = false;
  /** Whether the view runs the model. One that does not fetches what it needs, and says what is in use, by itself. */
  protected readonly needsWeights: boolean = true;
  readonly #setup = new Setup();
  readonly #initial = this.#setup.settings;
  #models?: ModelChoice;
  /** What is wrong with each attribute that is. */
  readonly #problems = new Map<string, Error>();
  #experiments = new Map<ExperimentClass, Experiment>();
  #unused = new Map<ExperimentClass, Experiment>();
  readonly #announced = new WeakSet<object>();

  constructor() {
    super();
    new Watch(this, () => [this.#active?.models, this.#active?.setup]);
    this.#announced.add(this.#setup.settings);
  }

  protected abstract renderView(context: Context): TemplateResult;

  /** The running experiment of this kind. It stops once a rendering no longer asks for it. */
  protected use<T extends Experiment>(kind: ExperimentClass<T>, context: Context): T {
    let experiment = this.#experiments.get(kind) ?? this.#unused.get(kind);
    this.#unused.delete(kind);
    if (!experiment) {
      experiment = new kind(context).start();
      experiment.subscribe(() => this.requestUpdate());
    }
    this.#experiments.set(kind, experiment);
    return experiment as T;
  }

  protected emit(name: string, detail: unknown): void {
    this.dispatchEvent(new CustomEvent(`nextword-${name}`, { detail, bubbles: true, composed: true }));
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#release();
  }

  protected override createRenderRoot(): HTMLElement | DocumentFragment {
    const root = super.createRenderRoot();
    keepKeysInside(root);
    return root;
  }

  protected override willUpdate(changed: PropertyValues): void {
    for (const key of SETTING_KEYS) if (changed.has(key)) this.#readSetting(key);
    if ([...SOURCES, "context"].some((key) => changed.has(key))) this.#release();
    if (!this.isConnected || this.context) return;
    const fresh = !this.#models;
    if (fresh) this.#acquire();
    if (this.needsWeights && (fresh || (this.autoload && changed.has("autoload"))))
      void this.#models?.loadUnasked(this.autoload === true);
  }

  protected override render(): TemplateResult {
    const context = this.isConnected ? this.#active : undefined;
    this.#unused = this.#experiments;
    this.#experiments = new Map();
    const view = context ? this.renderView(context) : nothing;
    for (const experiment of this.#unused.values()) experiment.stop();
    const errors = this.placesFailures ? [...this.#problems.values()] : this.#errors();
    const beyond =
      !this.placesFailures && [...this.#experiments.values()].some(({ error }) => isUnrecorded(error));
    return this.frame.around(
      html`${context && this.#needsBar ? modelBar(context.models) : nothing} ${errors.map(errorNote)}
      ${context && beyond ? unrecordedNotice(context) : nothing} ${view}`,
    );
  }

  protected override updated(): void {
    const { models, setup } = this.#active ?? {};
    const { model, current, offered, starter, failedRecording } = models ?? {};
    if (model && this.#isNews(model)) {
      const { fingerprint } = model.info;
      this.emit("load", {
        name: current?.name,
        fingerprint,
        table: current?.isTable,
        recording: current?.isRecording,
      });
    }
    for (const error of [
      current?.error,
      offered?.error,
      starter?.error,
      failedRecording?.error,
      ...this.#errors(),
    ]) {
      if (error && this.#isNews(error)) this.emit("error", { error });
    }
    if (setup && this.#isNews(setup.settings)) this.emit("change", { ...setup.settings });
  }

  get #active(): Context | undefined {
    return this.context ?? (this.#models && { models: this.#models, setup: this.#setup });
  }

  /** An author's own table needs no introduction. */
  get #needsBar(): boolean {
    const onlyTable = SOURCES.every((key) => Boolean(this[key]) === (key === "table"));
    const { error, stopped = false } = this.#models?.current ?? {};
    const broken = this.#problems.has("table") || error !== undefined || stopped;
    return this.needsWeights && this.#models !== undefined && (!onlyTable || broken);
  }

  #errors(): Error[] {
    const errors = [...this.#experiments.values()].flatMap(({ error }) => error ?? []);
    const failures = errors.filter((error) => !isUnrecorded(error));
    return [...this.#problems.values(), ...failures.slice(0, 1)];
  }

  #isNews(subject: object): boolean {
    return !this.#announced.has(subject) && Boolean(this.#announced.add(subject));
  }

  /** Gives undefined for an attribute that is invalid, so that it spoils no other. */
  #check<T>(attribute: string, read: () => T): T | undefined {
    try {
      this.#problems.delete(attribute);
      return read();
    } catch (thrown) {
      this.#problems.set(attribute, toError(thrown));
      return undefined;
    }
  }

  #readSetting(key: SettingKey): void {
    const value: unknown = Reflect.get(this, key) ?? DEFAULTS[key];
    this.#check(key, () => this.#setup.change(parseSetting(key, value)));
    // The author's changes are not echoed back as events.
    this.#announced.add(this.#setup.settings);
  }

  #acquire(): void {
    const [model, recording, starter] = (["model", "recording", "starter"] as const).map((key) => {
      const text = this[key];
      return this.#check(key, () => (text ? modelOffer(text, key === "model" ? undefined : key) : undefined));
    });
    const models = new ModelChoice(
      this.#check("table", () => tableOffer(this.table)),
      recording,
    );
    this.#models = models;
    this.#takeRecordedStart(models);
    const offered = model && models.offer({ ...model, bytes: this.modelBytes || undefined });
    if (starter) models.offerStarter(starter);
    if (this.needsWeights && offered && !offered.model && (!this.autoload || starter)) void offered.measure();
  }

  /** The default prompt suits the toy table. A recording brings its own, and a seed whose text it holds. */
  #takeRecordedStart({ current }: ModelChoice): void {
    if (!current.isRecording) return;
    void current.load().then(() => {
      const { prompts: [prompt] = [], seeds: [seed] = [] } = current.model?.info.recording ?? {};
      const untouched = (key: "prompt" | "seed"): boolean =>
        (Reflect.get(this, key) ?? "") === "" && this.#setup.settings[key] === this.#initial[key];
      if (prompt !== undefined && untouched("prompt")) this.#setup.change({ prompt });
      if (seed !== undefined && untouched("seed")) this.#setup.change({ seed });
      this.#announced.add(this.#setup.settings);
    });
  }

  #release(): void {
    for (const experiment of this.#experiments.values()) experiment.stop();
    this.#experiments.clear();
    this.#models?.dispose();
    this.#models = undefined;
  }
}
