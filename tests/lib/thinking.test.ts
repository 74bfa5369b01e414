import { type Generating, load, type Model } from "nextword";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import {
  fileThatThinks,
  fileWithTools,
  loadForTest,
  promptIds,
  promptText,
  saying,
  user,
} from "../support/chat-models.ts";
import { Checkpoint } from "../support/checkpoint.ts";
import { collect, idsOf } from "../support/streams.ts";

const chat = [user("Hi")];
const END = "<|im_end|>";
const HEAD = "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n";
const CLOSED = `${HEAD}<think>\n\n</think>\n\n`;
const jsonSchema = {
  type: "object",
  properties: { city: { type: "string" } },
  required: ["city"],
  additionalProperties: false,
};
const tools = [{ name: "weather", parameters: jsonSchema }];
const CALL = '<tool_call>\n{"name": "weather", "arguments": {"city": "Oslo"}}\n</tool_call>';

describe.for(["model", "template"] as const)("where the %s opens the thought", (opener) => {
  const OPEN = opener === "model" ? "<think>\n" : "";
  let model: Model;
  beforeAll(async () => {
    model = await load(fileThatThinks(opener), { threads: 1 });
  });
  afterAll(() => model.dispose());

  const ids = async (text: string): Promise<number[]> =>
    (await model.tokenize(text, { special: true })).map(({ id }) => id);

  /** The model thinks this for as long as it may, and then gives the answer wherever it may. */
  async function writing(thought: string, answer: string): Promise<Generating> {
    const [before, after, [close]] = await Promise.all([OPEN + thought, answer, "</think>"].map(ids));
    let start: number | undefined;
    return {
      temperature: 0,
      processLogits(logits, { tokens }) {
        start ??= tokens.length;
        const closed = tokens.indexOf(close, start);
        const next = closed < 0 ? before[tokens.length - start] : after[tokens.length - closed - 1];
        logits[next ?? close] = 50;
      },
    };
  }

  test("the thought is apart from the text, in one piece as in a stream", async () => {
    const script = () => writing("Well.\n\n猫 🦩?\n", `\n\nSay <think> or </think>.${END}`);
    const expected = { reasoning: "Well.\n\n猫 🦩?", text: "Say <think> or </think>." };
    expect(await model.generate(chat, await script())).toMatchObject({ ...expected, finishReason: "eos" });
    const steps = await collect(model.stream(chat, await script()));
    expect({
      reasoning: steps.map((step) => step.reasoningDelta ?? "").join(""),
      text: steps.map((step) => step.delta).join(""),
    }).toEqual(expected);
  });

  test("an empty thought is none, and a stop string ends only the answer", async () => {
    expect(await model.generate(chat, await writing("\n", `\n\nYes${END}`))).not.toHaveProperty("reasoning");
    const options = { ...(await writing("One. Two.", "\n\nThree. Four.")), stop: ["."] };
    expect(await model.generate(chat, options)).toMatchObject({ reasoning: "One. Two.", text: "Three" });
  });

  test("a thought that would use up the limit, or end the reply, is closed", async () => {
    const endless = " so".repeat(600);
    for (const maxTokens of [5, 6, 7, 40]) {
      const { text, steps } = await model.generate(chat, {
        ...(await writing(endless, `\n\n${" ok".repeat(50)}`)),
        maxTokens,
      });
      expect(text).toMatch(/^( ok)+$/);
      expect(steps).toHaveLength(maxTokens);
      expect(Math.abs(text.length / 3 - maxTokens / 2)).toBeLessThanOrEqual(2);
    }
    const whole = { text: "Yes", finishReason: "eos" };
    const byContext = await model.generate(chat, await writing(endless, `\n\nYes${END}`));
    expect(byContext).toMatchObject(whole);
    // The default limit is above the context of 512, so the thought gets half of that.
    expect(byContext.reasoning?.length).toBeGreaterThan(3 * 240);
    const ending = await writing(`Done${END}`, `\n\nYes${END}`);
    expect(await model.generate(chat, ending)).toMatchObject({ ...whole, reasoning: "Done" });
  });

  test("a limit with no room for a thought goes to the answer", async () => {
    for (const maxTokens of [1, 2, 3]) {
      const { text } = await model.generate(chat, { ...(await saying(model, "Yes", END)), maxTokens });
      expect(text).toBe("Yes");
    }
  });

  test("a constraint, choices or a required tool turn thinking off, unless it is asked for", async () => {
    const thinks = opener === "model" ? HEAD : `${HEAD}<think>\n`;
    const constraint = { choices: ["a"] };
    expect(await promptText(model, chat)).toBe(thinks);
    expect(await promptText(model, chat, { thinking: false })).toBe(CLOSED);
    expect(await promptText(model, chat, { constraint })).toBe(CLOSED);
    expect(await promptText(model, chat, { constraint, thinking: true })).toBe(thinks);
    expect(await promptText(model, chat, { constraint, templateVariables: { enable_thinking: true } })).toBe(
      thinks,
    );
    expect(await promptText(model, chat, { tools, toolChoice: "required" })).toContain(CLOSED);
    expect(await promptText(model, chat, { tools })).not.toContain("</think>");
    expect(await model.choose(chat, ["a", "b"])).toHaveLength(2);
    await expect(model.choose(chat, ["a"], { thinking: true })).rejects.toThrow(/no thought before them/);
  });

  test("a constraint holds the answer after a free thought, at every limit that it takes", async () => {
    const options = { constraint: { jsonSchema }, thinking: true };
    const script = () => writing(" not {json".repeat(6), `\n\n{"city": "Oslo"}${END}`);
    expect(await model.generate(chat, { ...options, ...(await script()) })).toMatchObject({
      reasoning: " not {json".repeat(6),
      text: '{"city": "Oslo"}',
      value: { city: "Oslo" },
      finishReason: "eos",
    });
    const { details } = await model.generate(chat, { ...options, maxTokens: 1 }).catch((error) => error);
    expect(details.available).toBe(1);
    for (let maxTokens = details.needed; maxTokens < details.needed + 12; maxTokens++) {
      const { value } = await model.generate(chat, { ...options, ...(await script()), maxTokens });
      expect(value).toEqual({ city: expect.any(String) });
    }
  });

  test("a call in the thought is no call", async () => {
    for (const asked of [{}, { toolChoice: "required", thinking: true } as const]) {
      const script = await writing(`Maybe ${CALL}`, `\n\n${CALL}${END}`);
      expect(await model.generate(chat, { tools, ...asked, ...script })).toMatchObject({
        reasoning: `Maybe ${CALL}`,
        text: "",
        toolCalls: [{ name: "weather", arguments: { city: "Oslo" } }],
      });
    }
  });

  test("a session's thought follows append, fork and rewind", async () => {
    using session = await model.createSession(chat, { constraint: { choices: ["yes"] }, thinking: true });
    const [[word], [yes], [end]] = await Promise.all([" so", "yes", END].map(ids));
    await session.append(await ids(`${OPEN}Hm`));
    await expect(session.append([end])).rejects.toThrow(/No match/);
    using fork = await session.fork();
    await session.append(await ids("</think>\n\n"));
    await expect(session.step({ token: word })).rejects.toThrow(/No match/);
    const answer = await session.step({ token: yes });
    expect([answer.delta, answer.reasoningDelta]).toEqual(["yes", undefined]);
    await session.rewind(3);
    for (const each of [session, fork])
      expect(await each.step({ token: word })).toMatchObject({ delta: "", reasoningDelta: " so" });
  });

  test("each beam has a thought and a match of its own", async () => {
    const { temperature: _, ...steering } = await saying(model, ...(OPEN ? ["<think>"] : []), "Hm", " so");
    const options = { ...steering, constraint: { choices: ["yes", "no"] }, thinking: true, maxTokens: 12 };
    const beams = await model.beamSearch(chat, { ...options, numBeams: 2 });
    expect(beams).toHaveLength(2);
    for (const { reasoning, text } of beams) expect(`${reasoning}|${text}`).toMatch(/(Hm|so).*\|(yes|no)$/s);
    const [free] = await model.beamSearch(chat, { ...steering, numBeams: 2, maxTokens: 12 });
    expect([free.reasoning, free.text]).toEqual([expect.stringContaining("Hm"), expect.stringMatching(/./)]);
  });

  test("guesses change no step, across the thought's end too", async () => {
    const [[open], [word]] = await Promise.all(["<think>", " so"].map(ids));
    const options = { constraint: { regex: /( so)+/ }, thinking: true, temperature: 0, maxTokens: 30 };
    const repeating = { ...options, logitBias: { [word]: 10, [open]: OPEN ? 11 : 0 }, presencePenalty: 2 };
    const guessed = await model.generate(chat, { ...repeating, speculate: "lookup" });
    expect(guessed.steps).toEqual((await model.generate(chat, { ...repeating, speculate: false })).steps);
    expect([guessed.reasoning, guessed.text].join("|")).toMatch(/^( so)+\|( so)+$/);
    expect(guessed.usage.accepted).toBeGreaterThan(0);
  });

  test("a message that is continued goes on with its answer, or with a thought that it has opened", async () => {
    const continuing = async (content: string) =>
      model.generate([...chat, { role: "assistant", content }], {
        continueFinalMessage: true,
        ...(await saying(model, " so", "</think>", "Yes", END)),
      });
    expect(await continuing("<think>\nHm")).toMatchObject({ reasoning: " so", text: "Yes" });
    const stopped = [...chat, { role: "assistant" as const, content: "", reasoning_content: "Hm" }];
    expect(await promptText(model, stopped, { continueFinalMessage: true })).toBe(
      `${HEAD}<think>\nHm\n</think>\n\n`,
    );
    expect(await continuing("Well")).toMatchObject({ text: " so</think>Yes" });
  });
});

test("by default a thought is sampled, and the constrained answer after it is greedy", async () => {
  const model = await loadForTest(fileThatThinks("template"));
  const options = { constraint: { regex: /[a-z]{3}/ }, thinking: true, maxTokens: 16 };
  const [one, two] = await Promise.all([1, 2].map((seed) => model.generate(chat, { ...options, seed })));
  expect(one.reasoning).not.toBe(two.reasoning);
  const greedy = await model.generate(chat, { ...options, temperature: 0 });
  expect([one.text, two.text]).toEqual([greedy.text, greedy.text]);
});

test("a template with no switch has its thought closed for it", async () => {
  const model = await loadForTest(fileThatThinks("template", "{{ messages[0].content }}<think>{{ '\\n' }}"));
  expect(await promptText(model, chat, { thinking: false })).toBe("Hi<think>\n\n</think>\n\n");
});

test("a thought that was stopped is continued apart from the answer, whatever the template does with it", async () => {
  const stopped = [...chat, { role: "assistant" as const, content: "", reasoning_content: "Hm" }];
  const options = { continueFinalMessage: true };
  const loop = (body: string) => fileThatThinks("model", `{% for m in messages %}${body}{% endfor %}`);
  const trimming = await loadForTest(
    loop(
      "{% if m.reasoning_content %}<think>\n{{ m.reasoning_content }}\n</think>\n\n{% endif %}{{ m.content | trim }}",
    ),
  );
  expect(await promptText(trimming, stopped, options)).toBe("Hi<think>\nHm\n</think>\n\n");
  const dropping = await loadForTest(loop("{{ m.content.split('</think>')[-1] }}"));
  const steering = await saying(dropping, "<think>", "So", "</think>", "Yes", END);
  expect(await dropping.generate(stopped, { ...options, ...steering })).toMatchObject({
    reasoning: "So",
    text: "Yes",
  });
});

test("a text is scored as the answer, and ids as the whole reply", async () => {
  const template = "{{ messages[0].content }}<think>{{ '\\n' }}";
  const model = await loadForTest(new Checkpoint("qwen35").set("chat_template.jinja", template).picked());
  const logprobAfter = async (thinking: boolean) =>
    (await model.score(await promptIds(model, chat, { thinking }), "the lamp")).logprob;
  const { logprob, steps } = await model.score(chat, "the lamp");
  expect(logprob).toBe(await logprobAfter(false));
  expect((await model.score(chat, idsOf(steps))).logprob).toBe(await logprobAfter(true));
  expect((await model.score(chat, "the lamp", { thinking: true })).logprob).toBe(await logprobAfter(true));
  expect(logprob).not.toBe(await logprobAfter(true));
});

test("tags stay text in a text prompt, after a user's own tag, and for a model that cannot think", async () => {
  const model = await loadForTest(fileThatThinks("model"));
  const tagged = await saying(model, "<think>", "Hm", "</think>", END);
  expect((await model.generate("Hi", tagged)).text).toBe("<think>Hm</think>");
  expect((await model.generate([user("<think>")], await saying(model, "Yes", END))).text).toBe("Yes");
  const plain = await loadForTest(fileWithTools());
  expect(await promptText(plain, chat, { thinking: true })).toBe(await promptText(plain, chat));
});
