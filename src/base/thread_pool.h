// Shares loops among threads. It is made for many short loops in quick succession, and uses no CPU when idle.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"

namespace nextword {

// Where a thread's own share of a loop starts. It does that share first, and then helps the others. The
// calling thread starts soonest, and has the inputs in its cache, so its share is a little larger.
constexpr int ShareStart(int count, int thread, int threads) {
  constexpr int64_t kParts = 12;  // of a share, to which the caller adds one
  const int64_t all = (kParts * threads) + 1;
  return thread == 0 ? 0 : static_cast<int>(((count * ((kParts * thread) + 1)) + (all / 2)) / all);
}

// Runs of memory that are read side by side, `stride` apart.
struct Streams {
  static constexpr int kCount = 4;

  const uint8_t* start = nullptr;
  size_t stride = 0;
  size_t bytes = 0;  // of each
};

class ThreadPool {
 public:
  using Body = absl::FunctionRef<void(int begin, int end, int thread)>;

  // Whether a loop's indices all take about as long. If so, threads can take them in fewer pieces.
  enum class Cost : uint8_t { kUneven, kEven };

  // `threads` counts the calling thread. The pool is smaller if the build or the system cannot give that
  // many.
  explicit ThreadPool(int threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int size() const;

  // Calls `body` on ranges that together cover [0, count) once, and returns when all are done. The split
  // differs from run to run, so results must not depend on it. `thread` is below size(), and no two calls
  // with the same one overlap, so it can pick scratch memory. One loop runs at a time: do not nest them.
  // `body` must not allocate, nor give heap memory to memcpy, memset and their like: see CopyFloats.
  void ParallelFor(int count, Body body, Cost cost = Cost::kUneven);

  // For a loop's body to name what its thread will read in the next loop. The thread then fetches the start
  // of that while it waits, when the memory has nothing else to do.
  void ReadAhead(int thread, Streams streams);

 private:
  class Workers;
  std::shared_ptr<Workers> workers_;
};

}  // namespace nextword
