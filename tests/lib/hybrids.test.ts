// LFM2 and Qwen3.5, in which only some layers have attention. reference-models.test.ts also runs them.
import { load, type Model } from "nextword";
import { describe, expect, test } from "vitest";
import { loadForTest, promptIds, promptText, user } from "../support/chat-models.ts";
import { Checkpoint, WEIGHTS } from "../support/checkpoint.ts";
import { largestGap, logitsAfter, logitsOf, TOLERANCE } from "../support/logits.ts";
import { idsOf } from "../support/streams.ts";
import { type Expected, expectedOf, tinyModel } from "../support/tiny-models.ts";

const GREEDY = { temperature: 0, maxTokens: 24, ignoreEos: true } as const;

function open(name: string): Promise<Model> {
  return load(tinyModel(name), { threads: 2, cache: false });
}

describe.each(["lfm2", "qwen35"])("%s", (name) => {
  const { ids, logprobs, lastLogits } = expectedOf(name).long as NonNullable<Expected["long"]>;

  test("agrees with transformers over 200 tokens", async () => {
    using model = await load(tinyModel(name), { precision: "f32", threads: 2, cache: false });
    expect(ids).toHaveLength(200);
    const { steps } = await model.score(ids.slice(0, 1), ids.slice(1));
    expect(
      largestGap(
        steps.map((step) => step.logprob),
        logprobs,
      ),
    ).toBeLessThan(TOLERANCE);
    expect(largestGap(await logitsAfter(model, ids), lastLogits)).toBeLessThan(TOLERANCE);
  });

  test("a rewind and a fork give the bits of a fresh model", async () => {
    using model = await open(name);
    using session = await model.createSession(ids.slice(0, 70), { seed: 1 });
    for (let i = 0; i < 40; i++) await session.step({ token: ids[70 + i] });
    using fork = await session.fork();
    await fork.rewind(17);
    for (const each of [fork, session]) {
      using fresh = await open(name);
      expect(await each.logits()).toEqual(await logitsAfter(fresh, idsOf(each.tokens)));
    }
  });

  test("speculation changes no token, whether its guesses are right or wrong", async () => {
    const draft = new Checkpoint(name).configure({ norm_eps: 0.05, rms_norm_eps: 3e-5 }).picked();
    using model = await load(tinyModel(name), { draft, threads: 2, cache: false });
    const plain = await model.generate(ids, GREEDY);
    const drafted = await model.generate(ids, { ...GREEDY, speculate: "draft" });
    expect(idsOf(drafted.steps)).toEqual(idsOf(plain.steps));
    expect(drafted.usage.accepted).toBeGreaterThan(0);
    expect(drafted.usage.accepted).toBeLessThan(drafted.usage.guessed);
  });

  test("a constraint holds", async () => {
    using model = await open(name);
    const { text } = await model.generate(ids, {
      constraint: { regex: /the (keeper|lamp) at \d\d:\d\d/ },
      seed: 1,
    });
    expect(text).toMatch(/^the (keeper|lamp) at \d\d:\d\d$/);
  });

  test("a prompt that parts from the last just before its end reads on from near there", async () => {
    using model = await open(name);
    const first = await model.generate(ids.slice(0, 130), { ...GREEDY, maxTokens: 80 });
    const next = [...ids.slice(0, 126), ...idsOf(first.steps)];
    const second = await model.generate(next, GREEDY);
    expect(second.usage.cachedTokens).toBe(name === "lfm2" ? 126 : 96);
    using fresh = await open(name);
    expect(second.steps).toEqual((await fresh.generate(next, GREEDY)).steps);
  });

  test("a suggestion after a step back is that of a fresh model", async () => {
    using model = await open(name);
    const text = `${await model.detokenize(ids.slice(1, 150))} the harb`;
    for (const typed of [text, `${text}o`, text.slice(0, -2)]) {
      using fresh = await open(name);
      expect(await model.complete(typed)).toEqual(await fresh.complete(typed));
    }
  });
});

describe("with a template that, like Qwen3.5's, needs a user and takes a system message only first", () => {
  const template = `{% if 'user' not in messages | map(attribute='role') | list %}{{ raise_exception('No user') }}{% endif -%}
{% for m in messages %}{% if m.role == 'system' and not loop.first %}{{ raise_exception('Late') }}{% endif -%}
[{{ m.role }}]{{ m.content }}{% endfor %}`;
  const openChat = () => loadForTest(new Checkpoint("qwen35").set("chat_template.jinja", template).picked());
  const system = (content: string) => ({ role: "system" as const, content });
  const reply = { role: "assistant" as const, content: "A" };
  const constraint = { jsonSchema: { type: "boolean" } };

  test("the system prompt keeps its role", async () => {
    const model = await openChat();
    expect(await promptText(model, [system("S")])).toBe("[system]S[user]");
    expect(await promptText(model, [system("S"), system("T"), user("Q")])).toBe("[system]S\n\nT[user]Q");
    expect(await promptText(model, [system("S"), user("Q"), reply, system("T"), user("R")])).toBe(
      "[system]S[user]Q[assistant]A[user]T\n\nR",
    );
  });

  test("so it is read once, even if it comes alone or a later turn has a schema", async () => {
    const model = await openChat();
    const rules = system("the keeper lit the lamp. ".repeat(8));
    const length = (await promptIds(model, [rules])).length;
    for (const [chat, options] of [
      [[rules, user("Q")], {}],
      [[rules, user("Q"), reply, user("R")], { constraint }],
    ] as const) {
      const { usage } = await model.generate(chat, { ...options, maxTokens: 8 });
      expect(usage.cachedTokens).toBeGreaterThanOrEqual(Math.max(length - 40, 32));
    }
  });
});

/** A model that also sees images and guesses further tokens, in one part with an index. */
function qwenAsPublished(): Checkpoint {
  const checkpoint = new Checkpoint("qwen35");
  const { tie_word_embeddings, ...text_config } = JSON.parse(checkpoint.get("config.json").toString());
  const config = { model_type: "qwen3_5", text_config, vision_config: { depth: 12 }, tie_word_embeddings };
  const spare = { dtype: "BF16", shape: [2, 3, 2, 4, 4], data: Buffer.alloc(384, 0xff) };
  checkpoint.set("config.json", JSON.stringify(config)).editTensors((tensors) => {
    for (const [name, tensor] of Object.entries(tensors)) {
      delete tensors[name];
      tensors[name.replace(/^model\.(language_model\.)?/, "model.language_model.")] = tensor;
    }
    Object.assign(tensors, { "model.visual.patch_embed.proj.weight": spare, "mtp.fc.weight": spare });
  });
  const part = `${WEIGHTS}-00001-of-00001.safetensors`;
  const files = Object.fromEntries(Object.keys(checkpoint.tensors()).map((name) => [name, part]));
  return checkpoint
    .set(part, checkpoint.get(WEIGHTS))
    .set(`${WEIGHTS}.index.json`, JSON.stringify({ weight_map: files }))
    .set(WEIGHTS)
    .set("generation_config.json");
}

test("Qwen3.5 as it is published is its text model alone", async () => {
  const { prompt, lastLogits } = expectedOf("qwen35");
  expect(largestGap(await logitsOf(qwenAsPublished().picked(), prompt), lastLogits)).toBeLessThan(TOLERANCE);
  using published = await load(qwenAsPublished().picked(), { threads: 1, cache: false });
  using plain = await open("qwen35");
  expect(published.info.fingerprint).toBe(plain.info.fingerprint);
});
