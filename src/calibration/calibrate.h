// Quantizes a model so that its predictions on some text change least.
// 1. A backward pass over some passages tells what rounding each matrix would add to the KL (survey.h).
// 2. Each matrix gets Q4_0, Q5_0 or Q8_0, so that the sum of those costs is least within the size
//    (allocation.h). These are the types that stay small and fast in memory.
// 3. In the order of the forward pass, least squares moves each matrix so that it gives the source's outputs
//    from the quantized model's inputs (fitting.h).
// 4. Each weight's error is carried on to weights not yet rounded, along the inputs and the outputs
//    (rounding.h).
//
// Only one layer's weights are floats at a time. Time and memory grow with the model: on one thread of a Zen
// 4, gpt2 takes 6 minutes and 1.2 GB, and SmolLM2-360M takes 17 minutes and 1.5 GB.
#pragma once

#include "base/status.h"
#include "calibration/fitting.h"
#include "calibration/passages.h"
#include "calibration/progress.h"
#include "calibration/source_model.h"

namespace nextword {

// Gives `sink` each matrix but for learned positions. The bytes do not depend on the size of the pool.
absl::Status Calibrate(const SourceModel& model, Passages passages, double bits_per_weight, ThreadPool& pool,
                       MatrixSink sink, Progress progress);

}  // namespace nextword
