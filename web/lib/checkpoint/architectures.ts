// How each family of checkpoints maps onto GGUF. Names and row orders are those of llama.cpp's converter.

import { type Extent, type ReadHybrid, readLfm2, readQwen35 } from "./hybrids.ts";

/**
 * - transpose: GPT-2's Conv1D layers store their matrices input-first.
 * - interleave: transformers rotates the two halves of a head, and GGUF's llama rotates adjacent pairs.
 * - groupQkv: GPT-NeoX stores each head's query, key and value together, and GGUF all queries first.
 * - addOne: the norms of Gemma and Qwen3.5 multiply by 1 + weight, and GGUF stores the sum.
 * - minusExp: Qwen3.5 stores the logarithms of its rates of decay, and GGUF the rates with a minus sign.
 */
export type Transform = "transpose" | "interleave" | "groupQkv" | "addOne" | "minusExp";

/** Whether there is a bias, or the field of config.json that says so. */
type Bias = boolean | string;

/** A weight, and perhaps a bias with one value for each of its rows. */
export interface Module {
  readonly target: string;
  /** As the GGUF file has it, rows first. */
  readonly shape: readonly [Extent] | readonly [Extent, Extent];
  readonly bias?: Bias;
  readonly transform?: Transform | undefined;
  /** Its names are whole, and do not end in ".weight". */
  readonly bare?: true;
  /** In a hybrid, whether it belongs to the layers with attention or to those without. */
  readonly attends?: boolean;
}

/** By their names in the checkpoint. "#" stands for each layer's number. */
type Modules = Readonly<Record<string, Module>>;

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
  readonly modules: Modules;
  /** Ends the name of a module that is two matrices, one above the other. `modules` has them as [0] and [1]. */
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

function linear(target: string, shape: Module["shape"], bias: Bias, transform?: Transform): Module {
  return { target, shape, bias, transform };
}

function attention(bias: Bias, outputBias: Bias, order?: Transform): Modules {
  return {
    "layers.#.self_attn.q_proj": linear("blk.#.attn_q", ["queries", "width"], bias, order),
    "layers.#.self_attn.k_proj": linear("blk.#.attn_k", ["keys", "width"], bias, order),
    "layers.#.self_attn.v_proj": linear("blk.#.attn_v", ["keys", "width"], bias),
    "layers.#.self_attn.o_proj": linear("blk.#.attn_output", ["width", "queries"], outputBias),
  };
}

function gatedMlp(bias: Bias): Modules {
  return {
    "layers.#.mlp.gate_proj": linear("blk.#.ffn_gate", ["hidden", "width"], bias),
    "layers.#.mlp.up_proj": linear("blk.#.ffn_up", ["hidden", "width"], bias),
    "layers.#.mlp.down_proj": linear("blk.#.ffn_down", ["width", "hidden"], bias),
  };
}

const EMBEDDING: Module = { target: "token_embd", shape: ["vocab", "width"] };

const LLAMA_FRAME: Modules = {
  embed_tokens: EMBEDDING,
  "layers.#.input_layernorm": { target: "blk.#.attn_norm", shape: ["width"] },
  "layers.#.post_attention_layernorm": { target: "blk.#.ffn_norm", shape: ["width"] },
  norm: { target: "output_norm", shape: ["width"] },
};

const LLAMA: Architecture = {
  name: "llama",
  prefixes: ["model."],
  modules: {
    ...LLAMA_FRAME,
    ...attention("attention_bias", "attention_bias", "interleave"),
    ...gatedMlp("mlp_bias"),
  },
  fields: FIELDS,
  defaults: { context: 2048, epsilon: 1e-6, tied: false },
  supported: { hidden_act: ["silu", "swish"], rope_interleaved: [false] },
  norm: "rms",
  ropeTypes: ["default", "linear", "llama3"],
};

const QWEN2: Architecture = {
  ...LLAMA,
  name: "qwen2",
  modules: { ...LLAMA_FRAME, ...attention(true, false), ...gatedMlp(false) },
  defaults: { ...LLAMA.defaults, context: 32768 },
  ropeTypes: ["default", "linear"],
};

const QWEN3: Architecture = {
  ...QWEN2,
  name: "qwen3",
  modules: {
    ...LLAMA_FRAME,
    ...attention("attention_bias", "attention_bias"),
    ...gatedMlp(false),
    "layers.#.self_attn.q_norm": { target: "blk.#.attn_q_norm", shape: ["head"] },
    "layers.#.self_attn.k_norm": { target: "blk.#.attn_k_norm", shape: ["head"] },
  },
  defaults: { ...QWEN2.defaults, headSize: 128 },
};

const TANH_GELU = ["gelu_pytorch_tanh", "gelu_new", "gelu_fast"];

function offsetNorm(target: string, extent: Extent = "width"): Module {
  return { target, shape: [extent], transform: "addOne" };
}

const GEMMA3: Architecture = {
  ...QWEN3,
  name: "gemma3",
  modules: {
    ...QWEN3.modules,
    "layers.#.input_layernorm": offsetNorm("blk.#.attn_norm"),
    "layers.#.self_attn.q_norm": offsetNorm("blk.#.attn_q_norm", "head"),
    "layers.#.self_attn.k_norm": offsetNorm("blk.#.attn_k_norm", "head"),
    "layers.#.post_attention_layernorm": offsetNorm("blk.#.post_attention_norm"),
    "layers.#.pre_feedforward_layernorm": offsetNorm("blk.#.ffn_norm"),
    "layers.#.post_feedforward_layernorm": offsetNorm("blk.#.post_ffw_norm"),
    norm: offsetNorm("output_norm"),
  },
  defaults: { context: 131072, epsilon: 1e-6, tied: true, headSize: 256, ropeBase: 1e6 },
  supported: {
    hidden_activation: TANH_GELU,
    attn_logit_softcapping: [],
    final_logit_softcapping: [],
    use_bidirectional_attention: [false],
  },
  windows: true,
};

function layerNorm(target: string): Module {
  return { target, shape: ["width"], bias: true };
}

function conv1d(target: string, rows: Extent, columns: Extent): Module {
  return linear(target, [rows, columns], true, "transpose");
}

const GPT2: Architecture = {
  name: "gpt2",
  prefixes: ["transformer."],
  modules: {
    wte: EMBEDDING,
    wpe: { target: "position_embd", shape: ["context", "width"] },
    "h.#.ln_1": layerNorm("blk.#.attn_norm"),
    "h.#.attn.c_attn": conv1d("blk.#.attn_qkv", "qkv", "width"),
    "h.#.attn.c_proj": conv1d("blk.#.attn_output", "width", "width"),
    "h.#.ln_2": layerNorm("blk.#.ffn_norm"),
    "h.#.mlp.c_fc": conv1d("blk.#.ffn_up", "hidden", "width"),
    "h.#.mlp.c_proj": conv1d("blk.#.ffn_down", "width", "hidden"),
    ln_f: layerNorm("output_norm"),
  },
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
  modules: {
    embed_in: EMBEDDING,
    "layers.#.input_layernorm": layerNorm("blk.#.attn_norm"),
    "layers.#.attention.query_key_value": linear("blk.#.attn_qkv", ["qkv", "width"], true, "groupQkv"),
    "layers.#.attention.dense": linear("blk.#.attn_output", ["width", "width"], true),
    "layers.#.post_attention_layernorm": layerNorm("blk.#.ffn_norm"),
    "layers.#.mlp.dense_h_to_4h": linear("blk.#.ffn_up", ["hidden", "width"], true),
    "layers.#.mlp.dense_4h_to_h": linear("blk.#.ffn_down", ["width", "hidden"], true),
    final_layer_norm: layerNorm("output_norm"),
  },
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
  modules: {
    ...LLAMA_FRAME,
    ...attention("attention_bias", "attention_bias", "interleave"),
    "layers.#.shared_mlp.input_linear[0]": linear("blk.#.ffn_gate", ["hidden", "width"], false),
    "layers.#.shared_mlp.input_linear[1]": linear("blk.#.ffn_up", ["hidden", "width"], false),
    "layers.#.shared_mlp.output_linear": linear("blk.#.ffn_down", ["width", "hidden"], false),
  },
  stacked: "input_linear",
  fields: { ...FIELDS, hidden: "shared_intermediate_size" },
  attentionLayers: ["attention", "full_attention"],
  required: {
    num_local_experts: [0, "It runs no mixtures of experts."],
    position_embedding_type: ["rope", "It runs Granite only with RoPE."],
  },
};

function inLayers(attends: boolean, modules: Modules): Modules {
  return Object.fromEntries(Object.entries(modules).map(([name, module]) => [name, { ...module, attends }]));
}

const LFM2: Architecture = {
  ...QWEN2,
  name: "lfm2",
  modules: {
    embed_tokens: EMBEDDING,
    "layers.#.operator_norm": { target: "blk.#.attn_norm", shape: ["width"] },
    ...inLayers(true, {
      "layers.#.self_attn.q_proj": linear("blk.#.attn_q", ["queries", "width"], false),
      "layers.#.self_attn.k_proj": linear("blk.#.attn_k", ["keys", "width"], false),
      "layers.#.self_attn.v_proj": linear("blk.#.attn_v", ["keys", "width"], false),
      "layers.#.self_attn.out_proj": linear("blk.#.attn_output", ["width", "queries"], false),
      "layers.#.self_attn.q_layernorm": { target: "blk.#.attn_q_norm", shape: ["head"] },
      "layers.#.self_attn.k_layernorm": { target: "blk.#.attn_k_norm", shape: ["head"] },
    }),
    ...inLayers(false, {
      "layers.#.conv.in_proj": linear("blk.#.shortconv.in_proj", ["gatedSignal", "width"], false),
      "layers.#.conv.conv": { target: "blk.#.shortconv.conv", shape: ["width", "taps"] },
      "layers.#.conv.out_proj": linear("blk.#.shortconv.out_proj", ["width", "width"], false),
    }),
    "layers.#.ffn_norm": { target: "blk.#.ffn_norm", shape: ["width"] },
    "layers.#.feed_forward.w1": linear("blk.#.ffn_gate", ["hidden", "width"], false),
    "layers.#.feed_forward.w3": linear("blk.#.ffn_up", ["hidden", "width"], false),
    "layers.#.feed_forward.w2": linear("blk.#.ffn_down", ["width", "hidden"], false),
    embedding_norm: { target: "token_embd_norm", shape: ["width"] },
  },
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
  modules: {
    embed_tokens: EMBEDDING,
    "layers.#.input_layernorm": offsetNorm("blk.#.attn_norm"),
    ...inLayers(true, {
      ...attention(false, false),
      "layers.#.self_attn.q_proj": linear("blk.#.attn_q", ["gatedQueries", "width"], false),
      "layers.#.self_attn.q_norm": offsetNorm("blk.#.attn_q_norm", "head"),
      "layers.#.self_attn.k_norm": offsetNorm("blk.#.attn_k_norm", "head"),
    }),
    ...inLayers(false, {
      "layers.#.linear_attn.in_proj_qkv": linear("blk.#.attn_qkv", ["deltaQkv", "width"], false),
      "layers.#.linear_attn.in_proj_z": linear("blk.#.attn_gate", ["values", "width"], false),
      "layers.#.linear_attn.in_proj_b": linear("blk.#.ssm_beta", ["valueHeads", "width"], false),
      "layers.#.linear_attn.in_proj_a": linear("blk.#.ssm_alpha", ["valueHeads", "width"], false),
      "layers.#.linear_attn.conv1d": { target: "blk.#.ssm_conv1d", shape: ["deltaQkv", "taps"] },
      "layers.#.linear_attn.dt_bias": { target: "blk.#.ssm_dt.bias", shape: ["valueHeads"], bare: true },
      "layers.#.linear_attn.A_log": {
        target: "blk.#.ssm_a",
        shape: ["valueHeads"],
        bare: true,
        transform: "minusExp",
      },
      "layers.#.linear_attn.norm": { target: "blk.#.ssm_norm", shape: ["deltaHead"] },
      "layers.#.linear_attn.out_proj": linear("blk.#.ssm_out", ["width", "values"], false),
    }),
    "layers.#.post_attention_layernorm": offsetNorm("blk.#.post_attention_norm"),
    ...gatedMlp(false),
    norm: offsetNorm("output_norm"),
  },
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
