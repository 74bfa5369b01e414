// The logits of a whole vocabulary in a few hundred bytes. Sorted, they fall along a smooth curve. It is kept
// at each of the first ranks, then at ever wider gaps, and a straight line bridges each gap.
//
// It is stored as its detail (8 after a prompt, else 1), the count of finite logits, the highest as a
// little-endian float32, and then the drop to each further rank that `NextKept` gives, in `StepsPerNat`.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/recording_reader.h"

namespace nextword {

class LogitCurve {
 public:
  // A curve with twice the detail has gaps half as wide, and rounds half as much.
  static constexpr int kMaxDetail = 16;

  // The bytes that the constructor reads. `sorted` holds one or more finite logits, the highest first.
  static std::vector<uint8_t> Encode(std::span<const float> sorted, int detail);

  LogitCurve() = default;
  LogitCurve(RecordingReader& reader, int max_size);

  int size() const { return size_; }

  // Writes size() logits, the highest first.
  void Expand(float* logits) const;

 private:
  int detail_ = 1;
  int size_ = 0;
  std::vector<float> kept_;  // the logit at each rank that is kept
};

}  // namespace nextword
