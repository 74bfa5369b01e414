/** "nextword/openai": a `fetch` that answers the OpenAI client's requests by itself. */
import type { LoadOptions, Model, ModelSource } from "nextword";
import { LazyModel } from "../lazy-model.ts";
import { chatJob } from "./chat.ts";
import { completionJob } from "./completions.ts";
import { answer } from "./endpoint.ts";
import { describeError, RequestError } from "./errors.ts";
import { withoutNulls } from "./parameters.ts";

/** Each of the `n` choices gets a copy of its prompt. */
const MAX_BODY_BYTES = 2 ** 26;

export type NextwordFetch = typeof fetch & {
  /** Frees a model that was loaded from a source. One that was passed in stays with its owner. */
  dispose(): void;
};

/**
 * A `fetch` for the OpenAI client, which opens no socket. It serves chat completions, completions and the
 * list of models, but not the Responses API. It takes a loaded model, or a source that the first completion
 * loads. Any `model` in a request gets that one.
 *
 * - The sampling parameters, `stop`, `seed`, `n`, `stream`, `logprobs`, `response_format` and tools are
 *   honoured, and so are `top_k`, `min_p` and `repetition_penalty`. A top-k of -1 means off. A chat that sets
 *   no sampling option gets `info.sampling`.
 * - `reasoning_effort` and `chat_template_kwargs` reach the template. The effort "none" turns thinking off,
 *   and any other turns it on. The thought comes as `reasoning_content`.
 * - The parameter `nextword` takes any option of `generate`, and `store`, which keeps the system prompt and
 *   the tools on the device.
 * - `user`, `metadata`, `safety_identifier`, `service_tier`, `prediction` and `prompt_cache_*` change no
 *   reply, and are ignored. Any other parameter, an image or audio gets a 400 error that names it.
 * - A chat's reply may run to the context's end, or with `overflow: "drop-oldest"` to a quarter of it. One
 *   that the limit cuts short ends with `length`, and its last call is left out. A schema holds the reply,
 *   and is shown to the model with its description.
 * - A request may ask for 128 choices over all its prompts, and its size times `n` may be 2^26 bytes.
 *   `top_logprobs` may be 20. For several choices, `nextword.topLogprobs` times their number may be 2,560.
 */
export function createFetch(model: Model | ModelSource, options?: LoadOptions): NextwordFetch {
  const lazy = new LazyModel(model, options);
  const localFetch: typeof fetch = async (input, init) => {
    const request = new Request(input, init);
    // A request's own signal stops following the given one once the request is garbage.
    const signal = init?.signal ?? (input instanceof Request ? input : request).signal;
    try {
      return await route(lazy, request, signal);
    } catch (error) {
      signal.throwIfAborted();
      const { status, body } = describeError(error);
      // The client would otherwise try twice more, and download a model that cannot load each time.
      return Response.json(body, { status, headers: { "x-should-retry": "false" } });
    }
  };
  return Object.assign(localFetch, { dispose: () => lazy.dispose() });
}

function checkBodySize(bytes: number): void {
  if (bytes <= MAX_BODY_BYTES) return;
  throw new RequestError(`The request's size times n is over the limit of ${MAX_BODY_BYTES} bytes.`, null);
}

async function route(lazy: LazyModel, request: Request, signal: AbortSignal): Promise<Response> {
  const { method } = request;
  const path = new URL(request.url).pathname;
  if (method === "POST" && path.endsWith("/completions")) {
    const body = await request.blob();
    checkBodySize(body.size);
    const json = await new Response(body).json().catch(() => {
      throw new RequestError("The request's body is not JSON.", null, "invalid_json");
    });
    const job = (path.endsWith("/chat/completions") ? chatJob : completionJob)(withoutNulls(json, "body"));
    checkBodySize(body.size * job.n);
    return answer(await lazy.get(signal), lazy.id, job, signal);
  }

  const [isModels, name] = (method === "GET" && /\/models(?:\/(.+))?$/.exec(path)) || [];
  if (!isModels) {
    const served = "chat completions, completions and the list of models";
    throw new RequestError(`Nextword serves ${served}, not ${method} ${path}.`, null, "unknown_url", 404);
  }
  const entry = { id: lazy.id, object: "model", created: 0, owned_by: "nextword" };
  if (name === undefined) return Response.json({ object: "list", data: [entry] });
  if (decodeURIComponent(name) === lazy.id) return Response.json(entry);
  throw new RequestError(`The only model is ${lazy.id}.`, "model", "model_not_found", 404);
}
