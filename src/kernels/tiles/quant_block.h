// Blocks of quantized weights. Every quantized format maps onto one of these without loss.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "base/simd.h"
#include "kernels/tiles/tile.h"

namespace nextword {

// What a format decodes a block of one row to. The quants are unsigned. A weight is scale * quant + min in
// formats that have a minimum, and otherwise scale * (quant - 2^(bits - 1)).
struct Quants {
  std::array<U8x16, 2> values;
  float scale;
  float min = 0;

  // In the K types, each of those is a small whole number times a unit.
  struct Count {
    int count;
    float unit;

    float value() const { return unit * static_cast<float>(count); }
  };
  Count scale_count{};
  Count min_count{};

  static Quants Counted(const std::array<U8x16, 2>& values, Count scale) {
    return {values, scale.value(), 0, scale, {}};
  }
  static Quants Counted(const std::array<U8x16, 2>& values, Count scale, Count min) {
    return {values, scale.value(), min.value(), scale, min};
  }
};

// What a way to keep a block's scales has, unless it says otherwise.
struct PlainScales {
  static constexpr bool kHasMin = false;
  static constexpr float kLimit = INFINITY;
  static constexpr float kShrink = 1;
  static constexpr float kLift = 1;

  struct Units {};
};

// A scale that was an f16. It is kept as 16 bits of a float that is kShrink times as large, which then needs
// only a shift and a mask. Activations' scales are lifted to meet it, and sums are set right at the end.
struct HalfScale : PlainScales {
  static constexpr float kLimit = 256;
  static constexpr float kShrink = 0x1p-103F;  // Only the least f16 of all becomes subnormal.
  static constexpr float kLift = 0x1p60F;

  std::array<uint16_t, kQuadRows> codes;

  class Reader {
   public:
    F32x4 Scale(const HalfScale& scales, Units /*units*/) const {
      return As<F32x4>((LoadSignExtended(scales.codes.data()) << 13) & mask_);
    }

   private:
    U32x4 mask_ = LoopConstant(0x8fffe000U);
  };

  void Set(int lane, const Quants& quants) {
    const auto bits = std::bit_cast<uint32_t>(quants.scale * kShrink);
    codes[lane] = ((bits >> 16) & 0x8000) | ((bits >> 13) & 0x7fff);
  }
};

struct FloatScale : PlainScales {
  std::array<float, kQuadRows> scales;

  struct Reader {
    static F32x4 Scale(const auto& kept, Units /*units*/) { return Load(kept.scales.data()); }
    static F32x4 Min(const auto& kept, Units /*units*/) { return Load(kept.mins.data()); }
  };

  void Set(int lane, const Quants& quants) { scales[lane] = quants.scale; }
};

struct ScaleAndMin : PlainScales {
  using Reader = FloatScale::Reader;
  static constexpr bool kHasMin = true;

  std::array<float, kQuadRows> scales;
  std::array<float, kQuadRows> mins;

  void Set(int lane, const Quants& quants) {
    scales[lane] = quants.scale;
    mins[lane] = quants.min;
  }
};

struct CountedScale : PlainScales {
  std::array<int8_t, kQuadRows> counts;

  struct Units {
    std::array<float, kQuadRows> scales;

    void Set(int lane, const Quants& quants) { scales[lane] = quants.scale_count.unit; }
  };

  struct Reader {
    static F32x4 Scale(const CountedScale& kept, const Units& units) {
      return Load(units.scales.data()) * ToFloat(LoadSignExtended(kept.counts.data()));
    }
  };

  void Set(int lane, const Quants& quants) { counts[lane] = static_cast<int8_t>(quants.scale_count.count); }
};

struct CountedScaleAndMin : PlainScales {
  static constexpr bool kHasMin = true;

  std::array<uint16_t, kQuadRows> counts;  // The minimum's is the high byte.

  struct Units {
    std::array<float, kQuadRows> scales;
    std::array<float, kQuadRows> mins;

    void Set(int lane, const Quants& quants) {
      scales[lane] = quants.scale_count.unit;
      mins[lane] = quants.min_count.unit;
    }
  };

  class Reader {
   public:
    F32x4 Scale(const CountedScaleAndMin& kept, const Units& units) const {
      return Load(units.scales.data()) * ToFloat(As<I32x4>(LoadSignExtended(kept.counts.data()) & low_byte_));
    }
    static F32x4 Min(const CountedScaleAndMin& kept, const Units& units) {
      return Load(units.mins.data()) * ToFloat(As<I32x4>(LoadSignExtended(kept.counts.data()) >> 8));
    }

   private:
    U32x4 low_byte_ = LoopConstant(0xffU);
  };

  void Set(int lane, const Quants& quants) {
    counts[lane] = quants.scale_count.count | (quants.min_count.count << 8);
  }
};

// Both ways give the same bits. Counts take a fifth less memory, which makes decode faster, except with plain
// SIMD, whose kernels have no time to spare for them.
#if defined(__wasm_simd128__) && !defined(__wasm_relaxed_simd__)
using KScale = FloatScale;
using KScaleAndMin = ScaleAndMin;
#else
using KScale = CountedScale;
using KScaleAndMin = CountedScaleAndMin;
#endif

// The quants of most blocks are the numbers that they stand for.
struct EvenLevels {
  static U32x4 Of(U32x4 slice) { return slice; }
};

// In the bytes of 8-bit slices, it turns odd columns from unsigned to signed, and back.
inline constexpr uint32_t kOddSigns = 0x80008000;

// The quants of the IQ4 types pick from 16 levels, so that the dots see them as 8-bit ones.
class UnevenLevels {
 public:
  static constexpr I8x16 kLevels = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};

  U32x4 Of(U32x4 slice) const { return As<U32x4>(LookUp(levels_, As<U8x16>(slice))) ^ even_signs_; }

 private:
  U32x4 even_signs_ = LoopConstant(kOddSigns >> 8);
  U8x16 levels_ = As<U8x16>(As<U32x4>(kLevels) ^ LoopConstant(0U));
};

// Two slices of a block, with stray bits above each quant.
using Group = std::array<U32x4, 2>;

// Four rows by `Columns` quants. Kernels read it as "slices": slice s has a byte for each of the columns 4s
// to 4s + 3 in each row's lane. Two slices make a group.
//   8 bits: vector s is slice s. Its odd bytes are stored signed, which WideDot relies on.
//   4 bits: each byte of vector g has a quant of the group's first slice, and above it one of the second.
//   5 and 6 bits: the two overlap in the middle of the byte. A last vector, which all groups share, has the
//   "spare" bits that set the second right: it is (vector g >> (8 - Bits)) ^ (spare >> (g * kSpareBits)).
//   Each part is stored so that it cancels the other's stray bits, which saves masking them apart.
template <int Bits, int Columns, typename ScaleKind, typename Levels = EvenLevels>
struct QuantBlock {
  using Scales = ScaleKind;
  static constexpr bool kUneven = std::is_same_v<Levels, UnevenLevels>;
  static constexpr int kBits = kUneven ? 8 : Bits;  // of a slice
  static constexpr int kColumns = Columns;
  static constexpr int kGroups = Columns / 8;
  static constexpr int kOffset = 1 << (kBits - 1);
  static constexpr int kSpareBits = Bits == 8 ? 0 : (2 * Bits) - 8;
  static constexpr uint32_t kQuantMask = ((1U << Bits) - 1) * 0x01010101;
  static constexpr uint32_t kSpareMask = ((1U << kSpareBits) - 1) * 0x01010101;
  static constexpr uint32_t kTopMask = kQuantMask & ~kSpareMask;
  static constexpr uint32_t kSignedBytes = kBits == 8 ? kOddSigns : 0;

  Scales scales;
  std::array<std::array<uint32_t, kQuadRows>, Bits * Columns / 32> vectors;

  // Gives the groups in order. It carries the spare bits along, as a shift by a variable count is slow.
  class Cursor {
   public:
    explicit Cursor(const QuantBlock& block) : spare_(Load(block.vectors.back().data())) {}

    Group Next(const QuantBlock& block, size_t group) {
      if constexpr (Bits == 8) return LoadAs<Group>(&block.vectors[2 * group]);
      if constexpr (Bits == 4) return {block.Vector(group), block.Vector(group) >> 4};
      const U32x4 spare = std::exchange(spare_, spare_ >> kSpareBits);
      return {block.Vector(group), (block.Vector(group) >> (8 - Bits)) ^ spare};
    }

   private:
    U32x4 spare_;
  };

  class Reader : public Scales::Reader {
   public:
    // The first (0) or second (1) slice of a group.
    U32x4 Slice(const Group& group, int half) const {
      return Bits == 8 ? group[half] : levels_.Of(group[half] & mask_);
    }

   private:
    U32x4 mask_ = LoopConstant(kQuantMask);
    [[no_unique_address]] Levels levels_;
  };

  U32x4 Vector(size_t index) const { return Load(vectors[index].data()); }

  WeightFault Set(int lane, Quants quants) {
    if (!std::isfinite(quants.scale + quants.min)) return WeightFault::kNotFinite;
    if (std::abs(quants.scale) >= Scales::kLimit) return WeightFault::kScaleTooLarge;
    if (quants.scale == 0) quants.values.fill(U8x16{} + uint8_t{1 << (Bits - 1)});
    scales.Set(lane, quants);

    const auto slices = std::bit_cast<std::array<uint32_t, 8>>(quants.values);
    uint32_t spare = 0;
    for (size_t group = 0; group < kGroups; ++group) {
      const uint32_t overlap = slices[2 * group] >> (8 - Bits);
      spare |= ((slices[(2 * group) + 1] ^ overlap) & kSpareMask) << (kSpareBits * group);
    }
    for (size_t group = 0; group < kGroups; ++group) {
      const uint32_t first = slices[2 * group];
      const uint32_t second = slices[(2 * group) + 1];
      if constexpr (Bits == 8) {
        vectors[2 * group][lane] = first ^ kSignedBytes;
        vectors[(2 * group) + 1][lane] = second ^ kSignedBytes;
      } else {
        const uint32_t top = (second ^ (spare >> (kSpareBits * group))) & kTopMask;
        vectors[group][lane] = first | (top << (8 - Bits));
      }
    }
    if constexpr (kSpareBits > 0) vectors.back()[lane] = spare;
    return WeightFault::kNone;
  }

  void Expand(const Scales::Units& units, int quad, TileColumn* out) const {
    const Reader reader;
    const F32x4 scale = reader.Scale(scales, units) * (1 / Scales::kShrink);
    Cursor cursor(*this);
#pragma clang loop unroll(disable)
    for (int index = 0; index < kGroups; ++index) {
      const Group group = cursor.Next(*this, index);
#pragma clang loop unroll(full)
      for (int i = 0; i < 8; ++i, ++out) {
        const U32x4 slice = reader.Slice(group, i / 4) ^ kSignedBytes;
        const auto quant = As<I32x4>((slice << (24 - (8 * (i % 4)))) >> 24);
        if constexpr (Scales::kHasMin) {
          (*out)[quad] = (scale * ToFloat(quant)) + reader.Min(scales, units);
        } else {
          (*out)[quad] = scale * ToFloat(quant - kOffset);
        }
      }
    }
  }
};

}  // namespace nextword
