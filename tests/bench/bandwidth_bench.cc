// Usage: bandwidth_bench BYTES THREADS. Prints the GB/s of each of several passes that only read that much
// memory, in four streams as the kernels do. No decode step can beat it.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "base/simd.h"
#include "base/thread_pool.h"

namespace nextword {
namespace {

constexpr int kStreams = 4;
constexpr int kRunWords = 1024;
constexpr int kPasses = 21;

[[gnu::noinline]] U32x4 ReadRun(const uint32_t* words, size_t stream_words) {
  U32x4 sum{};
  for (int i = 0; i < kRunWords; i += 8) {
    for (int stream = 0; stream < kStreams; ++stream) {
      const uint32_t* next = words + (stream * stream_words) + i;
      sum += Load(next) + Load(next + 4);
    }
  }
  return sum;
}

void Measure(size_t bytes, int threads) {
  const int runs = static_cast<int>(bytes / sizeof(uint32_t) / kStreams / kRunWords);
  const std::vector<uint32_t> words(bytes / sizeof(uint32_t), 1);
  ThreadPool pool(threads);
  for (int pass = 0; pass < kPasses; ++pass) {
    const auto start = std::chrono::steady_clock::now();
    pool.ParallelFor(runs, [&](int begin, int end, int /*thread*/) {
      for (int run = begin; run < end; ++run) {
        // Using the sum keeps the compiler from dropping the reads.
        if (ReadRun(&words[run * kRunWords], runs * kRunWords)[0] != kRunWords) std::abort();
      }
    });
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    std::printf("%.2f\n", static_cast<double>(bytes) / time.count());
  }
}

}  // namespace
}  // namespace nextword

int main(int argc, char** argv) {
  if (argc != 3) return 1;
  nextword::Measure(std::strtoul(argv[1], nullptr, 10), static_cast<int>(std::strtol(argv[2], nullptr, 10)));
  return 0;
}
