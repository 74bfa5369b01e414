/** The worker's entry: it answers each request with the method of that name. */
import { abortable } from "../../shared/abortable.ts";
import { NextwordError } from "../errors.ts";
import { node } from "../platform.ts";
import type { Call, Processed, Reply, Request, Stopped } from "../protocol.ts";
import { markRead, watchInbox } from "./inbox.ts";
import { RootService } from "./services.ts";

type Service = Record<string, (args: unknown, call: Call<unknown>) => unknown>;

interface Port {
  postMessage(reply: Reply | Stopped, transfer?: ArrayBufferLike[]): void;
  addEventListener(type: "message", listener: (event: { data: Request }) => void): void;
}

const port = (node?.getBuiltinModule("node:worker_threads").parentPort ?? globalThis) as unknown as Port;
const services: object[] = [new RootService((service) => services.push(service), stop)];
const running = new Map<number, AbortController>();
/** What takes back the logits that a call has lent. */
const lenders = new Map<number, (processed: Processed) => void>();

async function answer({ id, method, args, processes }: Extract<Request, { method: string }>): Promise<void> {
  const controller = new AbortController();
  running.set(id, controller);
  try {
    const service = services.find((candidate) => method in candidate) as Service;
    const emit = (event: unknown): void => port.postMessage({ id, event });
    const { signal } = controller;
    const process: Call["process"] = (logits, tokens) => {
      port.postMessage({ id, logits, tokens }, [logits.buffer]);
      return abortable(new Promise((resolve) => lenders.set(id, resolve)), [signal]);
    };
    const call: Call<unknown> = { signal, emit, ...(processes && { process }) };
    port.postMessage({ id, result: await service[method]?.(args, call) });
    call.afterReply?.();
  } catch (error) {
    port.postMessage({ id, error: describe(error) });
  } finally {
    running.delete(id);
    lenders.delete(id);
  }
}

function describe(error: unknown): Extract<Reply, { error: unknown }>["error"] {
  if (error instanceof NextwordError)
    return { code: error.code, message: error.message, details: error.details };
  return { message: String(error) };
}

/** The caller's thread then fails every call, and ends this worker. */
function stop({ code, message }: NextwordError): void {
  port.postMessage({ stopped: { code, message } });
}

port.addEventListener("message", ({ data }) => {
  markRead();
  if ("unread" in data) watchInbox(data.unread);
  else if ("abort" in data) running.get(data.id)?.abort();
  else if ("logits" in data) lenders.get(data.id)?.(data);
  else void answer(data);
});
