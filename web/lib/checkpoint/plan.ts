// Decides from the headers alone what becomes of each stored tensor, and checks that they make a whole model.

import { NextwordError } from "../errors.ts";
import type { Architecture, Transform } from "./architectures.ts";
import type { ModelConfig } from "./config.ts";
import type { TensorInfo } from "./gguf-writer.ts";
import type { Tiling } from "./hybrids.ts";
import type { Shard, StoredTensor } from "./safetensors.ts";
import { byteLengthOf, type ConversionType, WEIGHT_TYPES, type WeightType } from "./weight-types.ts";

/** A tensor that the core takes, as in src/model/tensor_table.h. */
interface Slot {
  readonly name: string;
  readonly rows: number;
  readonly columns: number;
  /** The others stay floats: vectors, and a convolution's taps. */
  readonly isMatrix: boolean;
  readonly required: boolean;
}

interface Target extends Slot {
  readonly shape: readonly number[];
  readonly transform: Transform | undefined;
  readonly tiling: Tiling | undefined;
}

export interface PlannedTensor extends Target, TensorInfo {
  readonly from: WeightType;
  readonly to: WeightType;
  /** The stored tensor can be converted in pieces of any multiple of this many bytes. */
  readonly unitBytes: number;
}

export interface Plan {
  /** In the order of the checkpoint. Stored tensors that are not here are passed over. */
  readonly tensors: ReadonlyMap<StoredTensor, PlannedTensor>;
  /** A tied head that is stored all the same, and the embedding. The plan holds only if they are equal. */
  readonly twins: readonly StoredTensor[];
}

const EMBEDDING = "token_embd.weight";
const OUTPUT = "output.weight";
/** Attention masks and RoPE frequencies, which older checkpoints hold. They follow from the config. */
const BUFFER = /\.((attn|attention)\.(masked_)?bias|rotary_emb\.inv_freq)$/;
/** These are tiny, and each of their rows steers a whole head. */
const DELTA_GATE = /\.ssm_(alpha|beta)\./;
const MAX_UNIT_BYTES = 256 << 20;
const DTYPES = new Map<string, WeightType>([
  ["F32", WEIGHT_TYPES.f32],
  ["F16", WEIGHT_TYPES.f16],
  ["BF16", WEIGHT_TYPES.bf16],
]);

/** Lists each stacked module as its two matrices, which lie one after the other in the file. */
export function unstack(shard: Shard, { stacked }: Architecture): Shard {
  const tensors = shard.tensors.flatMap((tensor) => {
    if (!stacked || !tensor.name.endsWith(`.${stacked}.weight`)) return tensor;
    const byteLength = tensor.byteLength / 2;
    return [0, 1].map((half) => ({
      ...tensor,
      name: tensor.name.replace(/\.weight$/, `[${half}]$&`),
      shape: tensor.shape.map((extent, axis) => (axis === 0 ? extent / 2 : extent)),
      offset: tensor.offset + half * byteLength,
      byteLength,
    }));
  });
  return { ...shard, tensors };
}

export function planTensors(
  stored: readonly StoredTensor[],
  config: ModelConfig,
  slots: readonly Slot[],
  type: ConversionType,
): Plan {
  const { prefixes, passedOver } = config.architecture;
  const prefix = prefixes.find((start) => stored.some(({ name }) => name.startsWith(start)));
  const targets = expectedTensors(config, slots, prefix ?? "");
  const head = stored.find(({ name }) => name === headOf(config));
  const twins = config.tied && head ? tieHead(head, stored, targets) : [];

  const tensors = new Map<StoredTensor, PlannedTensor>();
  for (const tensor of stored) {
    if (BUFFER.test(tensor.name) || passedOver?.test(tensor.name) || tensor === twins[0]) continue;
    const from = storedType(tensor);
    const target = targets.get(tensor.name);
    if (!target) throw mismatch(`${tensor.name} is repeated, or is no part of such a model`);
    targets.delete(tensor.name);
    checkShape(tensor, from, target);
    const to = chooseType(target, from, type);
    const unitBytes = unitOf(tensor, from, target, config.headSize);
    const byteLength = byteLengthOf(to, target.shape);
    tensors.set(tensor, { ...target, from, to, unitBytes, typeId: to.id, byteLength });
  }
  const [missing] = targets.keys();
  if (missing) throw mismatch(`${missing} is missing`);
  return { tensors, twins };
}

/** By their names in the checkpoint. */
function expectedTensors(config: ModelConfig, slots: readonly Slot[], prefix: string): Map<string, Target> {
  const targets = new Map<string, Target>();
  for (const slot of slots.filter(({ name, required }) => required || hasOptional(name, config))) {
    targets.set(nameInCheckpoint(slot.name, prefix, config), {
      ...slot,
      shape: slot.isMatrix || slot.rows > 1 ? [slot.rows, slot.columns] : [slot.columns],
      transform: ruleFor(slot.name, config.architecture.transforms),
      tiling: ruleFor(slot.name, config.tilings),
    });
  }
  return targets;
}

function ruleFor<Rule>(name: string, rules: readonly (readonly [RegExp, Rule])[]): Rule | undefined {
  return rules.find(([pattern]) => pattern.test(name))?.[1];
}

function hasOptional(name: string, { architecture, settings, tied }: ModelConfig): boolean {
  if (name === OUTPUT) return !tied;
  const bias = ruleFor(name, architecture.biases) ?? false;
  return typeof bias === "string" ? settings.flag(bias) : bias;
}

function nameInCheckpoint(name: string, prefix: string, config: ModelConfig): string {
  if (name === OUTPUT) return headOf(config);
  const { names } = config.architecture;
  const [, layer = "", stem = "", suffix = ""] =
    /^(?:blk\.(\d+)\.)?(.*?)(\.weight|\.bias)?$/.exec(name) ?? [];
  return prefix + (names[stem + suffix] ?? names[stem] + suffix).replace("#", layer);
}

function headOf({ architecture }: ModelConfig): string {
  return `${architecture.head ?? "lm_head"}.weight`;
}

/** A tied matrix may be stored under the head's name, in place of the embedding's or beside it. */
function tieHead(
  head: StoredTensor,
  stored: readonly StoredTensor[],
  targets: Map<string, Target>,
): StoredTensor[] {
  for (const [source, target] of targets) {
    if (target.name !== EMBEDDING) continue;
    const embedding = stored.find(({ name }) => name === source);
    if (embedding) return [head, embedding];
    targets.delete(source);
    targets.set(head.name, target);
    break;
  }
  return [];
}

function storedType({ name, dtype }: StoredTensor): WeightType {
  const type = DTYPES.get(dtype);
  if (type) return type;
  const supported = [...DTYPES.keys()].join(", ");
  throw new NextwordError("unsupported", `${name} is stored as ${dtype}. Supported: ${supported}.`);
}

function checkShape(tensor: StoredTensor, from: WeightType, target: Target): void {
  // Taps are stored with a middle axis of 1.
  const shape = !target.isMatrix && target.rows > 1 ? target.shape.toSpliced(1, 0, 1) : target.shape;
  const expected = target.transform === "transpose" ? shape.toReversed() : shape;
  if (String(tensor.shape) !== String(expected)) {
    throw mismatch(`${tensor.name} has the shape [${tensor.shape.slice(0, 8)}], not [${expected}]`);
  }
  const needed = byteLengthOf(from, expected);
  if (tensor.byteLength !== needed) {
    const message = `${tensor.name} has ${tensor.byteLength} bytes, but its shape needs ${needed}.`;
    throw new NextwordError("bad-model", message);
  }
}

function chooseType({ name, columns, isMatrix }: Target, from: WeightType, type: ConversionType): WeightType {
  if (!isMatrix || name === "position_embd.weight") return WEIGHT_TYPES.f32;
  if (type === "stored") return from;
  const wanted = WEIGHT_TYPES[type === "starter" ? "q8_0" : type];
  if (wanted.blockValues === 1) return wanted;
  if (columns % wanted.blockValues !== 0) return WEIGHT_TYPES.f16;
  if (DELTA_GATE.test(name)) return WEIGHT_TYPES.q8_0;
  if (name !== EMBEDDING && name !== OUTPUT) return wanted;
  // An error in the head goes straight into the logits. But in a starter, these two are most of the file.
  return type === "starter" ? WEIGHT_TYPES.q5_0 : WEIGHT_TYPES.q8_0;
}

function unitOf(tensor: StoredTensor, from: WeightType, target: Target, headSize: number): number {
  const rowBytes = byteLengthOf(from, target.shape.slice(1));
  const rows = target.transform === "interleave" ? headSize : 1;
  const whole =
    target.transform === "transpose" || target.transform === "groupQkv" || target.tiling?.axis === 0;
  const bytes = whole ? tensor.byteLength : rows * rowBytes;
  if (bytes <= MAX_UNIT_BYTES) return bytes;
  const message = `${tensor.name} is too large: reordering it takes over ${MAX_UNIT_BYTES >> 20} MiB.`;
  throw new NextwordError("out-of-memory", message);
}

function mismatch(problem: string): NextwordError {
  return new NextwordError("bad-model", `The weights do not match config.json: ${problem}.`);
}
