// How each family of checkpoints maps onto GGUF. Names and row orders are those of llama.cpp's converter.
// Which tensors a model has, and in what shapes, is for the core to say (src/model/tensor_table.cc).

import { type ReadHybrid, readLfm2, readQwen35 } from "./hybrids.ts";

/**
 * - transpose: GPT-2's Conv1D layers store their matrices input-first.
 * - interleave: transformers rotates the two halves of a head, and GGUF's llama rotates adjacent pairs.
 * - groupQkv: GPT-NeoX stores each head's query, key and value together, and GGUF all queries first.
 * - addOne: the norms of Gemma and Qwen3.5 multiply by 1 + weight, and GGUF stores the sum.
 * - minusExp: Qwen3.5 stores the logarithms of its rates of decay, and GGUF the rates with a minus sign.
 */
export type Transform = "transpose" | "interleave" | "groupQkv" | "addOne" | "minusExp";

/** A field of config.json that goes into the GGUF file as it is. */
interface CarriedField {
  readonly field: string;
  readonly key: string;
  readonly fallback: number | boolean;
}

export interface Architecture {
  /** Its name in GGUF. */
  readonly name: string;
  /** Begins the names of all tensors but the head's, unless the model was saved without its head. The first that is found counts. */
  readonly prefixes: readonly string[];
  /** Tensors that are no part of the text model. */
  readonly passedOver?: RegExp;
  /** The object in config.json that has the text model's settings, if they are not at the top. */
  readonly section?: string;
  /** The head's name, if it is not lm_head. */
  readonly head?: string;
  /** The checkpoint's name for each of GGUF's, less ".weight" or ".bias". "#" stands for the layer's number. */
  readonly names: Readonly<Record<string, string>>;
  /** The tensors that each applies to, by their names in GGUF. */
  readonly transforms: readonly (readonly [RegExp, Transform])[];
  /** Of the biases that the core can do without: those that are there, or the field of config.json that says so. */
  readonly biases: readonly (readonly [RegExp, true | string])[];
  /** Ends the name of a module that is two matrices, one above the other. `names` has them as [0] and [1]. */
  readonly stacked?: string;
  /** The names that config.json has for the fields of `FIELDS`. */
  readonly fields: typeof FIELDS;
  /** What transformers assumes where config.json is silent. */
  readonly defaults: {
    readonly context: number;
    readonly epsilon: number;
    readonly tied: boolean;
    readonly headSize?: number;
    readonly ropeBase?: number;
    /** The share of each head that RoPE turns, in a family where it need not be all. */
    readonly ropeShare?: number;
  };
  /** Fields that change the arithmetic, with the values that Nextword computes. */
  readonly supported: Readonly<Record<string, readonly unknown[]>>;
  /** Fields that must be there with this value, and why. */
  readonly required?: Readonly<Record<string, readonly [value: unknown, reason: string]>>;
  /** The names in layer_types for plain attention, if that list must be there. */
  readonly attentionLayers?: readonly string[];
  readonly carried?: readonly CarriedField[];
  readonly norm: "layer" | "rms";
  /** The kinds of RoPE that it can have. None if it learns its positions. */
  readonly ropeTypes: readonly string[];
  /** Whether most layers attend to a window, with a RoPE base and an attention scale of their own. */
  readonly windows?: true;
  readonly hybrid?: ReadHybrid;
}

const FIELDS = {
  layers: "num_hidden_layers",
  width: "hidden_size",
  hidden: "intermediate_size",
  heads: "num_attention_heads",
  context: "max_position_embeddings",
  epsilon: "rms_norm_eps",
  ropeBase: "rope_theta",
  ropeShare: "partial_rotary_factor",
  tied: "tie_word_embeddings",
};

const LLAMA: Architecture = {
  name: "llama",
  prefixes: ["model."],
  // Some of these are for the families that derive from it.
  names: {
    token_embd: "embed_tokens",
    attn_norm: "layers.#.input_layernorm",
    attn_q: "layers.#.self_attn.q_proj",
    attn_k: "layers.#.self_attn.k_proj",
    attn_v: "layers.#.self_attn.v_proj",
    attn_q_norm: "layers.#.self_attn.q_norm",
    attn_k_norm: "layers.#.self_attn.k_norm",
    attn_output: "layers.#.self_attn.o_proj",
    post_attention_norm: "layers.#.post_attention_layernorm",
    ffn_norm: "layers.#.post_attention_layernorm",
    ffn_gate: "layers.#.mlp.gate_proj",
    ffn_up: "layers.#.mlp.up_proj",
    ffn_down: "layers.#.mlp.down_proj",
    output_norm: "norm",
  },
  transforms: [[/attn_[qk]\./, "interleave"]],
  biases: [
    [/attn_/, "attention_bias"],
    [/ffn_/, "mlp_bias"],
  ],
  fields: FIELDS,
  defaults: { context: 2048, epsilon: 1e-6, tied: false },
  supported: { hidden_act: ["silu", "swish"], rope_interleaved: [false] },
  norm: "rms",
  ropeTypes: ["default", "linear", "llama3"],
};

const QWEN2: Architecture = {
  ...LLAMA,
  name: "qwen2",
  transforms: [],
  biases: [[/attn_[qkv]\./, true]],
  defaults: { ...LLAMA.defaults, context: 32768 },
  ropeTypes: ["default", "linear"],
};

const QWEN3: Architecture = {
  ...QWEN2,
  name: "qwen3",
  biases: [[/attn_/, "attention_bias"]],
  defaults: { ...QWEN2.defaults, headSize: 128 },
};

const TANH_GELU = ["gelu_pytorch_tanh", "gelu_new", "gelu_fast"];

const GEMMA3: Architecture = {
  ...QWEN3,
  name: "gemma3",
  names: {
    ...LLAMA.names,
    ffn_norm: "layers.#.pre_feedforward_layernorm",
    post_ffw_norm: "layers.#.post_feedforward_layernorm",
  },
  transforms: [[/norm/, "addOne"]],
  defaults: { context: 131072, epsilon: 1e-6, tied: true, headSize: 256, ropeBase: 1e6 },
  supported: {
    hidden_activation: TANH_GELU,
    attn_logit_softcapping: [],
    final_logit_softcapping: [],
    use_bidirectional_attention: [false],
  },
  windows: true,
};

const GPT2: Architecture = {
  name: "gpt2",
  prefixes: ["transformer."],
  names: {
    token_embd: "wte",
    position_embd: "wpe",
    attn_norm: "h.#.ln_1",
    attn_qkv: "h.#.attn.c_attn",
    attn_output: "h.#.attn.c_proj",
    ffn_norm: "h.#.ln_2",
    ffn_up: "h.#.mlp.c_fc",
    ffn_down: "h.#.mlp.c_proj",
    output_norm: "ln_f",
  },
  transforms: [[/(attn_qkv|attn_output|ffn_up|ffn_down)\.weight/, "transpose"]],
  biases: [],
  fields: {
    ...FIELDS,
    layers: "n_layer",
    width: "n_embd",
    hidden: "n_inner",
    heads: "n_head",
    context: "n_positions",
    epsilon: "layer_norm_epsilon",
  },
  defaults: { context: 1024, epsilon: 1e-5, tied: true },
  supported: {
    activation_function: TANH_GELU,
    scale_attn_weights: [true],
    scale_attn_by_inverse_layer_idx: [false],
    add_cross_attention: [false],
  },
  norm: "layer",
  ropeTypes: [],
};

const GPT_NEOX: Architecture = {
  name: "gptneox",
  prefixes: ["gpt_neox."],
  head: "embed_out",
  names: {
    ...LLAMA.names,
    token_embd: "embed_in",
    attn_qkv: "layers.#.attention.query_key_value",
    attn_output: "layers.#.attention.dense",
    ffn_up: "layers.#.mlp.dense_h_to_4h",
    ffn_down: "layers.#.mlp.dense_4h_to_h",
    output_norm: "final_layer_norm",
  },
  transforms: [[/attn_qkv/, "groupQkv"]],
  biases: [],
  fields: { ...FIELDS, epsilon: "layer_norm_eps", ropeBase: "rotary_emb_base", ropeShare: "rotary_pct" },
  defaults: { context: 2048, epsilon: 1e-5, tied: false, ropeShare: 0.25 },
  supported: { hidden_act: ["gelu"], attention_bias: [true] },
  carried: [{ field: "use_parallel_residual", key: "use_parallel_residual", fallback: true }],
  norm: "layer",
  ropeTypes: ["default", "linear"],
};

const GRANITE: Architecture = {
  ...LLAMA,
  name: "granite",
  carried: [
    { field: "attention_multiplier", key: "attention.scale", fallback: 1 },
    { field: "embedding_multiplier", key: "embedding_scale", fallback: 1 },
    { field: "residual_multiplier", key: "residual_scale", fallback: 1 },
    { field: "logits_scaling", key: "logit_scale", fallback: 1 },
  ],
  ropeTypes: ["default", "linear"],
};

/** Granite 4.0 has one model_type for all its kinds. The plain kind is the same model as `GRANITE`. */
const GRANITE_4: Architecture = {
  ...GRANITE,
  names: {
    ...LLAMA.names,
    ffn_gate: "layers.#.shared_mlp.input_linear[0]",
    ffn_up: "layers.#.shared_mlp.input_linear[1]",
    ffn_down: "layers.#.shared_mlp.output_linear",
  },
  biases: QWEN3.biases,
  stacked: "input_linear",
  fields: { ...FIELDS, hidden: "shared_intermediate_size" },
  attentionLayers: ["attention", "full_attention"],
  required: {
    num_local_experts: [0, "It runs no mixtures of experts."],
    position_embedding_type: ["rope", "It runs Granite only with RoPE."],
  },
};

const LFM2: Architecture = {
  ...QWEN2,
  name: "lfm2",
  names: {
    ...LLAMA.names,
    attn_norm: "layers.#.operator_norm",
    attn_q_norm: "layers.#.self_attn.q_layernorm",
    attn_k_norm: "layers.#.self_attn.k_layernorm",
    attn_output: "layers.#.self_attn.out_proj",
    "shortconv.in_proj": "layers.#.conv.in_proj",
    "shortconv.conv": "layers.#.conv.conv",
    "shortconv.out_proj": "layers.#.conv.out_proj",
    ffn_norm: "layers.#.ffn_norm",
    ffn_gate: "layers.#.feed_forward.w1",
    ffn_up: "layers.#.feed_forward.w3",
    ffn_down: "layers.#.feed_forward.w2",
    token_embd_norm: "embedding_norm",
  },
  biases: [],
  fields: { ...FIELDS, epsilon: "norm_eps", tied: "tie_embedding" },
  defaults: { context: 128000, epsilon: 1e-5, tied: true, ropeBase: 1e6 },
  supported: { conv_bias: [false] },
  hybrid: readLfm2,
};

const QWEN35: Architecture = {
  ...QWEN2,
  name: "qwen35",
  prefixes: ["model.language_model.", "language_model.", "model."],
  passedOver: /^(model\.)?(visual|mtp)\./,
  names: {
    ...LLAMA.names,
    attn_qkv: "layers.#.linear_attn.in_proj_qkv",
    attn_gate: "layers.#.linear_attn.in_proj_z",
    ssm_beta: "layers.#.linear_attn.in_proj_b",
    ssm_alpha: "layers.#.linear_attn.in_proj_a",
    ssm_conv1d: "layers.#.linear_attn.conv1d",
    "ssm_dt.bias": "layers.#.linear_attn.dt_bias",
    ssm_a: "layers.#.linear_attn.A_log",
    ssm_norm: "layers.#.linear_attn.norm",
    ssm_out: "layers.#.linear_attn.out_proj",
  },
  transforms: [
    [/(?<!ssm_)norm/, "addOne"],
    [/ssm_a$/, "minusExp"],
  ],
  biases: [],
  defaults: { ...QWEN2.defaults, headSize: 256, ropeShare: 0.25 },
  supported: { hidden_act: ["silu", "swish"], attention_bias: [false], attn_output_gate: [true] },
  hybrid: readQwen35,
};

/** By config.json's model_type. */
export const ARCHITECTURES: ReadonlyMap<string, Architecture> = new Map([
  ["llama", LLAMA],
  ["gpt2", GPT2],
  ["qwen2", QWEN2],
  ["qwen3", QWEN3],
  ["gemma3_text", GEMMA3],
  ["gpt_neox", GPT_NEOX],
  ["granite", GRANITE],
  ["granitemoehybrid", GRANITE_4],
  ["lfm2", LFM2],
  ["qwen3_5", { ...QWEN35, section: "text_config" }],
  ["qwen3_5_text", QWEN35],
]);
