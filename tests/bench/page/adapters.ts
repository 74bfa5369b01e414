// One reply, streamed through each interface that people call.
import { collect } from "../../support/streams.ts";
import { interleave, milliseconds, type Row } from "../measure.ts";
import { type Job, withModel } from "./features.ts";

const REQUEST = "Give me three short tips for a long walk in the hills.";

function importAdapter<Module>(name: string): Promise<Module> {
  return import(`${location.origin}/nextword/${name}.js`);
}

/** The reply is greedy, so each interface makes the same tokens. The Prompt API has no limit of tokens. */
export function adapters(job: Job): Promise<Row[]> {
  return withModel(job, async (model) => {
    const { createFetch } = await importAdapter<typeof import("nextword/openai")>("openai");
    const { nextword } = await importAdapter<typeof import("nextword/ai-sdk")>("ai-sdk");
    const { createLanguageModel } = await importAdapter<typeof import("nextword/prompt-api")>("prompt-api");
    const messages = [{ role: "user" as const, content: REQUEST }];
    const options = { temperature: 0, maxTokens: 1024 };
    const { newTokens } = (await model.generate(messages, options)).usage;
    const timed = (work: () => Promise<unknown>) => async () =>
      (1000 * newTokens) / (await milliseconds(work));
    const body = JSON.stringify({ model: "", messages, temperature: 0, max_tokens: 1024, stream: true });
    const prompt = [{ role: "user" as const, content: [{ type: "text" as const, text: REQUEST }] }];
    const trials = {
      "model.stream": timed(() => collect(model.stream(messages, options))),
      "the OpenAI fetch": timed(async () =>
        (await createFetch(model)("/v1/chat/completions", { method: "POST", body })).text(),
      ),
      "the AI SDK's provider": timed(async () => {
        const { stream } = await nextword(model).doStream({ prompt, temperature: 0, maxOutputTokens: 1024 });
        await stream.pipeTo(new WritableStream());
      }),
      "the Prompt API": timed(async () => {
        const session = await createLanguageModel(model).create({ temperature: 0, topK: 1 });
        await session.promptStreaming(REQUEST).pipeTo(new WritableStream());
        session.destroy();
      }),
    };
    return interleave(job.rounds, "tokens/s", trials, "model.stream");
  });
}
