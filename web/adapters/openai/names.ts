import type { Options } from "../replies.ts";

/** Parameters that differ from the library's options in name alone. The last three are those of vLLM and llama.cpp. */
export const SAME_MEANING: Record<string, keyof Options> = {
  max_tokens: "maxTokens",
  max_completion_tokens: "maxTokens",
  temperature: "temperature",
  top_p: "topP",
  frequency_penalty: "frequencyPenalty",
  presence_penalty: "presencePenalty",
  logit_bias: "logitBias",
  top_k: "topK",
  min_p: "minP",
  repetition_penalty: "repetitionPenalty",
};

/** Parameters for billing, routing and speed, which change no reply. */
export const WITHOUT_EFFECT: readonly string[] = [
  "model",
  "user",
  "metadata",
  "safety_identifier",
  "service_tier",
  "prediction",
  "prompt_cache_key",
  "prompt_cache_options",
  "prompt_cache_retention",
];
