#include "base/thread_pool.h"

#if NEXTWORD_THREADS

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdint>
#include <optional>
#include <vector>

#ifdef __EMSCRIPTEN__
#include "base/futex.h"
#endif

#include "base/aligned_buffer.h"

namespace nextword {
namespace {

// Some microseconds. Spinning for longer starves the threads that have work when cores are short.
constexpr int kSpins = 40'000;

// A thread that has come in time for so many loops in a row has a core to itself. It spins long enough to
// bridge the gap between two steps.
constexpr int kSteadyLoops = 100;
constexpr int kSteadySpins = 4 * kSpins;

// Brings the next line of each stream into the cache. The memory may have been freed since it was named,
// which is harmless only in WebAssembly.
void FetchLines(Streams& streams) {
#ifdef __EMSCRIPTEN__
  const volatile uint8_t* line = streams.start;
#pragma unroll
  for (int i = 0; i < Streams::kCount; ++i) static_cast<void>(line[i * streams.stride]);
#endif
  streams.start += kCacheLineBytes;
  streams.bytes -= kCacheLineBytes;
}

// A counter that threads can wait on. Waiting spins first, since the next loop is usually microseconds away.
class alignas(kCacheLineBytes) Signal {
 public:
  uint32_t count() const { return count_; }

  void Raise(uint32_t by = 1) {
    count_ += by;
    if (sleepers_ > 0) WakeAll();
  }

  void WaitPast(uint32_t seen, int spins, Streams& ahead) {
    while (ahead.bytes >= kCacheLineBytes && count_ == seen) FetchLines(ahead);
    for (int spin = 0; spin < spins; ++spin) {
      if (count_ != seen) return;
    }
    ++sleepers_;
    while (count_ == seen) Sleep(seen);
    --sleepers_;
  }

 private:
#ifdef __EMSCRIPTEN__
  void Sleep(uint32_t seen) { WaitOnFutex(&count_, seen); }
  void WakeAll() { emscripten_futex_wake(&count_, INT_MAX); }
#else
  void Sleep(uint32_t seen) { count_.wait(seen); }
  void WakeAll() { count_.notify_all(); }
#endif

  std::atomic<uint32_t> count_ = 0;
  std::atomic<int> sleepers_ = 0;
};

struct alignas(8) Range {
  int begin = 0;
  int end = 0;
};

// What is left of one thread's share of a loop. All that it takes to start on it lies in one cache line.
class alignas(kCacheLineBytes) Share {
 public:
  void Reset(Range range, ThreadPool::Body body, ThreadPool::Cost cost) {
    body_.emplace(body);
    even_size_.store(cost == ThreadPool::Cost::kEven ? range.end - range.begin : 0,
                     std::memory_order_relaxed);
    left_.store(range, std::memory_order_release);
  }

  // The owner works from the front, so that it reads memory in one run. Each piece costs a stall, so an owner
  // that has kept up takes its next few shares whole. One that has not, as on a slow core, takes less at
  // once.
  int WorkAsOwner(int thread) {
    const int size = even_size_.load(std::memory_order_relaxed);
    if (size == 0) return Work(thread, true, kHalf);
    if (whole_shares_ > 0) {
      --whole_shares_;
      return Work(thread, true, kAll);
    }
    const int done = Work(thread, true, pace_);
    if (done == size && size >= kLeastTelling) whole_shares_ = kWholeShares;
    pace_ = std::clamp(static_cast<int>(int64_t{kMost} * done / size), kLeast, kMost);
    return done;
  }

  int Help(int thread) { return Work(thread, false, kHalf); }

 private:
  // Portions of what is left.
  static constexpr int kAll = 32;
  static constexpr int kMost = 28;
  static constexpr int kHalf = 16;
  static constexpr int kLeast = 4;

  static constexpr int kWholeShares = 24;
  static constexpr int kLeastTelling = kAll / (kAll - kMost);  // Of a smaller share, kMost is all.

  int Work(int thread, bool from_front, int portion) {
    int done = 0;
    for (Range left = left_; left.begin < left.end; left = left_) {
      const int count = 1 + static_cast<int>(((int64_t{portion} * (left.end - left.begin)) - 1) / kAll);
      const int middle = from_front ? left.begin + count : left.end - count;
      const Range front = {left.begin, middle};
      const Range back = {middle, left.end};
      if (!left_.compare_exchange_weak(left, from_front ? back : front)) continue;
      // Holding a range keeps its loop from ending, so `body_` is that loop's.
      const Range taken = from_front ? front : back;
      (*body_)(taken.begin, taken.end, thread);  // NOLINT(bugprone-unchecked-optional-access)
      done += count;
    }
    return done;
  }

  std::atomic<Range> left_;
  std::atomic<int> even_size_ = 0;  // 0 in an uneven loop
  std::optional<ThreadPool::Body> body_;
  int pace_ = kHalf;  // the owner's portion in an even loop
  int whole_shares_ = 0;
};

}  // namespace

// A loop ends when its work is done, whoever did it. So a thread that is asleep, is short of a core or has
// not even started holds nobody up.
class ThreadPool::Workers {
 public:
  explicit Workers(int threads) : shares_(threads), threads_(threads) {}

  static void Start(const std::shared_ptr<Workers>& workers) {
    for (int& index = workers->size_; index < std::ssize(workers->threads_); ++index) {
      Thread& thread = workers->threads_[index];
      thread.index = index;
      thread.workers = workers;
      if (pthread_create(&thread.handle, nullptr, Main, &thread) != 0) {
        thread.workers.reset();
        break;
      }
    }
  }

  void Stop() {
    stopping_ = true;
    loop_started_.Raise();
    for (int index = 1; index < size_; ++index) {
      // A browser may start a thread only after its creator has yielded, so joining that one could hang.
      if (threads_[index].started) {
        pthread_join(threads_[index].handle, nullptr);
      } else {
        pthread_detach(threads_[index].handle);
      }
    }
  }

  int size() const { return size_; }

  void ReadAhead(int thread, Streams streams) {
    constexpr size_t kMostBytes = 32 << 10;  // More would leave a small core's cache before it is read.
    streams.bytes = std::min(streams.bytes, kMostBytes);
    threads_[thread].ahead = streams;
  }

  void Run(int count, Body body, Cost cost) {
    uint32_t goal = helped_.count() + count;
    for (int index = 0; index < size_; ++index) {
      shares_[index].Reset({ShareStart(count, index, size_), ShareStart(count, index + 1, size_)}, body,
                           cost);
    }
    loop_started_.Raise();
    goal -= Work(0);
    for (uint32_t seen = helped_.count(); seen != goal; seen = helped_.count())
      helped_.WaitPast(seen, kSpins, threads_[0].ahead);
  }

 private:
  struct alignas(kCacheLineBytes) Thread {
    pthread_t handle{};
    int index = 0;
    std::shared_ptr<Workers> workers;  // Keeps them alive for a thread that starts late.
    std::atomic<bool> started = false;
    Streams ahead;
  };

  static void* Main(void* argument) {
    Thread& thread = *static_cast<Thread*>(argument);
    const std::shared_ptr<Workers> workers = std::move(thread.workers);
    thread.started = true;
    for (int in_time = 0;;) {
      const uint32_t seen = workers->loop_started_.count();
      if (workers->stopping_) return nullptr;
      const int done = workers->Work(thread.index);
      if (done > 0) workers->helped_.Raise(done);
      workers->loop_started_.WaitPast(seen, in_time == kSteadyLoops ? kSteadySpins : kSpins, thread.ahead);
      const bool missed = workers->loop_started_.count() - seen > 1;
      in_time = missed ? 0 : std::min(in_time + 1, kSteadyLoops);
    }
  }

  int Work(int thread) {
    int done = shares_[thread].WorkAsOwner(thread);
    for (size_t offset = 1; offset < shares_.size(); ++offset)
      done += shares_[(thread + offset) % shares_.size()].Help(thread);
    return done;
  }

  Signal loop_started_;
  Signal helped_;  // counts the indices that threads other than the caller have done
  std::vector<Share> shares_;
  std::vector<Thread> threads_;  // The first stands for the caller.
  int size_ = 1;
  std::atomic<bool> stopping_ = false;
};

ThreadPool::ThreadPool(int threads) : workers_(std::make_shared<Workers>(std::max(threads, 1))) {
  Workers::Start(workers_);
}

ThreadPool::~ThreadPool() { workers_->Stop(); }

int ThreadPool::size() const { return workers_->size(); }

void ThreadPool::ReadAhead(int thread, Streams streams) { workers_->ReadAhead(thread, streams); }

void ThreadPool::ParallelFor(int count, Body body, Cost cost) {
  if (count > 1 && size() > 1) {
    workers_->Run(count, body, cost);
  } else if (count > 0) {
    body(0, count, 0);
  }
}

}  // namespace nextword

#else

namespace nextword {

ThreadPool::ThreadPool(int /*threads*/) {}

ThreadPool::~ThreadPool() = default;

int ThreadPool::size() const { return 1; }

void ThreadPool::ReadAhead(int /*thread*/, Streams /*streams*/) {}

void ThreadPool::ParallelFor(int count, Body body, Cost /*cost*/) {
  if (count > 0) body(0, count, 0);
}

}  // namespace nextword

#endif
