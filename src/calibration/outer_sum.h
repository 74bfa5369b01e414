// The product that takes most of calibration's arithmetic on floats. Eigen unrolls its kernel, and V8 then
// spills the sums (src/kernels/README.md).
#pragma once

#include "calibration/linear_algebra.h"

namespace nextword {

// a bᵀ, the sum of the columns' outer products.
Floats OuterSum(ThreadPool& pool, const FloatsView& a, const FloatsView& b);

// The same in half the time, if it is known to be symmetric.
Floats SymmetricOuterSum(ThreadPool& pool, const FloatsView& a, const FloatsView& b);

}  // namespace nextword
