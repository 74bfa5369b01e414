#include "sampling/temperature.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "sampling/truncation.h"

namespace nextword {

void Temperature(Distribution& distribution, double temperature) {
  if (temperature == 0) {
    TopK(distribution, 1);
    return;
  }
  using Limits = std::numeric_limits<float>;
  const auto divisor = static_cast<float>(std::clamp<double>(temperature, Limits::min(), Limits::max()));
  // Shifting every logit changes no chance. It is done only where the top one would overflow.
  const float top = distribution.top_logit();
  const float shift = std::isfinite(top / divisor) ? 0 : top;
  distribution.Transform([=](F32x4 logits) { return (logits - shift) / divisor; });
}

}  // namespace nextword
