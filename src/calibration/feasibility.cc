#include "calibration/feasibility.h"

#include <algorithm>
#include <cmath>

#include "calibration/passages.h"

namespace nextword {
namespace {

constexpr double kWasmBytes = 0x1p32;
constexpr double kUsableShare = 0.8;  // The rest is lost between blocks.

// The most floats that any step holds at once.
double PeakFloats(const GgufHeader& header, const ModelConfig& config, double surveyed, double fitted) {
  double weights = 0;
  double head = 0;  // No matrix is larger where this counts.
  for (const TensorInfo& tensor : header.tensors) {
    const auto size = static_cast<double>(tensor.rows() * tensor.columns());
    weights += size;
    head = std::max(head, size);
  }
  const double width = config.width;
  const double hidden = config.hidden_width;
  const double metrics = config.layers * 4 * width * width;
  const double streams = config.layers * width * surveyed;
  const double layer = (4 * hidden * hidden) + (8 * hidden * width);
  return std::max({
      0.3 * weights,         // writing the text, with an 8-bit copy
      streams + (3 * head),  // Surveyor::MeasureHead
      std::max(streams, metrics) + layer + (surveyed * ((18 * width) + (7 * hidden))),  // MeasureLayer
      metrics + layer + (fitted * ((9 * width) + (3 * hidden))),                        // Fitter::FitLayer
  });
}

double Gigabytes(double bytes) { return std::round(bytes / 1e8) / 10; }

}  // namespace

absl::Status CheckHasBackwardPass(const ModelConfig& config) {
  if (config.architecture.other_mixer != kDeltaRule) return absl::OkStatus();
  return Unsupported("Qwen3.5 cannot be calibrated: there is no backward pass for its delta rule.");
}

absl::Status CheckFeasible(const GgufHeader& header, int passages, int passage_tokens, double machine_bytes) {
  ASSIGN_OR_RETURN(const ModelConfig config, ReadConfig(header.metadata));
  RETURN_IF_ERROR(CheckHasBackwardPass(config));
  const int surveyed = std::min(passages, kSurveyPassages) * passage_tokens;
  const double bytes = sizeof(float) * PeakFloats(header, config, surveyed, passages * passage_tokens);
  const double limit = kUsableShare * std::min(kWasmBytes, machine_bytes);
  if (bytes <= limit) return absl::OkStatus();
  return OutOfMemory("This model is too large to calibrate: it would take ", Gigabytes(bytes),
                     " GB of memory, and the limit is ", Gigabytes(limit), " GB.");
}

}  // namespace nextword
