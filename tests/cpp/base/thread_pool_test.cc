#include "base/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace nextword {
namespace {

TEST(ThreadPool, CoversEachIndexOnceAndKeepsThreadNumbersApart) {
  for (const int threads : {1, 2, 3, 8}) {
    ThreadPool pool(threads);
    ASSERT_EQ(pool.size(), threads);
    std::vector<std::atomic<bool>> busy(threads);
    for (int loop = 0; loop < 2000; ++loop) {
      std::vector<int> visits(loop % 100);
      pool.ParallelFor(loop % 100, [&](int begin, int end, int thread) {
        EXPECT_FALSE(busy[thread].exchange(true));
        for (int i = begin; i < end; ++i) ++visits[i];
        busy[thread] = false;
      });
      ASSERT_EQ(std::ranges::count(visits, 1), loop % 100);
    }
  }
}

// Each index waits for all the others, so the loop ends only if every thread takes part.
TEST(ThreadPool, WakesSleepingThreads) {
  constexpr int kThreads = 3;
  ThreadPool pool(kThreads);
  for (int loop = 0; loop < 3; ++loop) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    std::atomic<int> arrived = 0;
    std::vector<int> calls(kThreads);
    pool.ParallelFor(kThreads, [&](int /*begin*/, int /*end*/, int thread) {
      ++calls[thread];
      ++arrived;
      while (arrived < kThreads) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    });
    EXPECT_EQ(calls, std::vector<int>(kThreads, 1));
  }
}

TEST(ThreadPool, HasAtLeastTheCallingThread) { EXPECT_EQ(ThreadPool(0).size(), 1); }

}  // namespace
}  // namespace nextword
