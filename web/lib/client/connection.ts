import { abortable, type Signals } from "../../shared/abortable.ts";
import { invalid, NextwordError } from "../errors.ts";
import type { Call, Reply, Stopped } from "../protocol.ts";
import type { Processing } from "../types.ts";
import type { Services } from "../worker/services.ts";
import { spawnWorker } from "./spawn.ts";

type Method = keyof Services;
type Args<M extends Method> = Parameters<Services[M]>[0];
type Answer<M extends Method> = Awaited<ReturnType<Services[M]>>;
type EventOf<M extends Method> = Parameters<Services[M]>[1] extends Call<infer Event> ? Event : never;

const UNWIND_MILLISECONDS = 2000;

interface Pending {
  resolve(result: unknown): void;
  reject(reason: unknown): void;
  onEvent: ((event: never) => void) | undefined;
  processLogits: Processing["processLogits"];
}

/** A worker, and typed calls to its methods. Requests reach it in the order in which they were made. */
export class Connection {
  readonly #worker = spawnWorker({
    onReply: (reply) => ("stopped" in reply ? this.#stop(reply) : this.#receive(reply)),
    onFailure: (error) => this.close(error),
  });
  readonly #pending = new Map<number, Pending>();
  /** Calls that were given up, and that the worker has yet to end. */
  readonly #abandoned = new Set<number>();
  #onUnwound: (() => void) | undefined;
  #lastId = 0;
  #closedBy: NextwordError | undefined;

  get closed(): boolean {
    return this.#closedBy !== undefined;
  }

  newId(): number {
    return ++this.#lastId;
  }

  throwIfClosed(): void {
    if (this.#closedBy) throw this.#closedBy;
  }

  /** An abort rejects at once; the worker follows when it next looks at its messages. */
  async call<M extends Method>(
    method: M,
    args: Args<M>,
    signals: Signals = [],
    onEvent?: (event: EventOf<M>) => void,
    processLogits?: Processing["processLogits"],
  ): Promise<Answer<M>> {
    this.throwIfClosed();
    for (const signal of signals) signal?.throwIfAborted();
    const id = this.newId();
    this.#worker.post({ id, method, args, processes: processLogits !== undefined });
    this.#worker.setBusy(true);
    const answer = new Promise((resolve, reject) =>
      this.#pending.set(id, { resolve, reject, onEvent, processLogits }),
    );
    return (await abortable(answer, signals, () => this.#abandon(id))) as Answer<M>;
  }

  /** For clean-ups, which need no answer and have nothing to do once the worker is gone. */
  tell<M extends Method>(method: M, args: Args<M>): void {
    if (!this.closed) this.#worker.post({ id: this.newId(), method, args });
  }

  close(reason = new NextwordError("disposed", "The model has been disposed of.")): void {
    if (this.closed) return;
    this.#closedBy = reason;
    this.#onUnwound?.();
    this.#worker.terminate();
    for (const id of this.#pending.keys()) this.#take(id)?.reject(reason);
  }

  /** Gives aborted calls a moment to end first, so that a download can tidy its files and free its lock. */
  async closeGently(): Promise<void> {
    if (this.#abandoned.size > 0 && !this.closed) {
      await new Promise<void>((resolve) => {
        const limit = setTimeout(resolve, UNWIND_MILLISECONDS);
        this.#onUnwound = () => resolve(clearTimeout(limit));
      });
    }
    this.close();
  }

  #stop({ stopped }: Stopped): void {
    this.close(new NextwordError(stopped.code, stopped.message));
  }

  #receive(reply: Reply): void {
    if ("result" in reply || "error" in reply) this.#abandoned.delete(reply.id);
    if (this.#abandoned.size === 0) this.#onUnwound?.();
    if ("event" in reply) {
      this.#deliver(reply.id, reply.event);
    } else if ("logits" in reply) {
      this.#process(reply).catch((error: unknown) => this.#fail(reply.id, error));
    } else if ("result" in reply) {
      this.#take(reply.id)?.resolve(reply.result);
    } else {
      const { code, message, details } = reply.error;
      this.#take(reply.id)?.reject(code ? new NextwordError(code, message, { details }) : new Error(message));
    }
  }

  #deliver(id: number, event: unknown): void {
    try {
      this.#pending.get(id)?.onEvent?.(event as never);
    } catch (error) {
      this.#fail(id, error);
    }
  }

  async #process({ id, logits, tokens }: Extract<Reply, { logits: unknown }>): Promise<void> {
    const processLogits = this.#pending.get(id)?.processLogits;
    const start = performance.now();
    await processLogits?.(logits, { tokens: Array.from(tokens) });
    if (!this.#pending.has(id)) return;
    if (logits.length === 0) throw invalid("processLogits must not transfer the logits. Send a copy.");
    this.#worker.post({ id, logits, milliseconds: performance.now() - start }, [
      logits.buffer as ArrayBuffer,
    ]);
  }

  /** A callback that throws ends its call with that error. */
  #fail(id: number, error: unknown): void {
    const pending = this.#pending.get(id);
    this.#abandon(id);
    pending?.reject(error);
  }

  #abandon(id: number): void {
    if (!this.#take(id)) return;
    this.#abandoned.add(id);
    this.#worker.post({ id, abort: true });
  }

  #take(id: number): Pending | undefined {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    if (this.#pending.size === 0) this.#worker.setBusy(false);
    return pending;
  }
}
