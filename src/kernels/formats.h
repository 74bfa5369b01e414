// The table of weight formats: how each is stored in a file, and how it gets into tiles.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/tiles/tile.h"
#include "kernels/weight_type.h"

namespace nextword {

struct WeightFormat : WeightTypeInfo {
  const TileLayout* layout;
  // Moves a row from its form in a file into one lane of a quad.
  WeightFault (*set_row)(const uint8_t* source, int columns, int lane, uint8_t* quad);
};

// Whether one instruction here sums four products of bytes onto 32 bits, as AVX-VNNI's vpdpbusd and
// ARM's sdot do. Only the relaxed builds can use it.
bool HasDot4();

std::span<const WeightFormat> AllFormats();
const WeightFormat& FormatOf(WeightType type);

// For a matrix with no rows. Unlike FormatOf, it does not link every kernel.
const WeightFormat& EmptyFormat();

// Q8_0 as two planes, in the layouts of Q4_0 and Q5_0.
const WeightFormat& CoarsePlane();
const WeightFormat& FinePlane();

// The same table without its kernels, for a program that runs no model.
std::span<const WeightTypeInfo> AllWeightTypes();

}  // namespace nextword
