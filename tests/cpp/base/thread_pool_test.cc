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
      const auto visit = [&](int begin, int end, int thread) {
        EXPECT_FALSE(busy[thread].exchange(true));
        for (int i = begin; i < end; ++i) ++visits[i];
        busy[thread] = false;
      };
      pool.ParallelFor(loop % 100, visit,
                       loop % 3 == 0 ? ThreadPool::Cost::kUneven : ThreadPool::Cost::kEven);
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

constexpr int kCount = 625;      // The caller's share is 13 parts of 25.
constexpr int kLeastPiece = 41;  // an eighth of that

// The caller plays a slow core: it finishes its first piece only once the other thread has done all the rest.
std::vector<int> PiecesOfASlowCaller(ThreadPool& pool, int loops) {
  std::vector<int> pieces;
  for (int loop = 0; loop < loops; ++loop) {
    std::atomic<int> taken = 0;
    std::atomic<bool> has_piece = false;
    const auto work = [&](int begin, int end, int thread) {
      taken += end - begin;
      if (thread == 0) {
        pieces.push_back(end - begin);
        has_piece = true;
      }
      while (thread == 0 ? taken < kCount : !has_piece) std::this_thread::yield();
    };
    pool.ParallelFor(kCount, work, ThreadPool::Cost::kEven);
  }
  return pieces;
}

TEST(ThreadPool, ASlowThreadLeavesMoreAndMoreOfItsShare) {
  ThreadPool pool(2);
  const std::vector<int> pieces = PiecesOfASlowCaller(pool, 10);
  EXPECT_EQ(pieces.front(), 163);  // half of 325
  EXPECT_LE(pieces.back(), kLeastPiece);
}

TEST(ThreadPool, AThreadThatSlowsDownSoonStopsTakingItsShareWhole) {
  ThreadPool pool(2);
  for (int loop = 0; loop < 100; ++loop)
    pool.ParallelFor(kCount, [](int, int, int) {}, ThreadPool::Cost::kEven);
  EXPECT_LE(PiecesOfASlowCaller(pool, 50).back(), kLeastPiece);
}

TEST(ThreadPool, HasAtLeastTheCallingThread) { EXPECT_EQ(ThreadPool(0).size(), 1); }

}  // namespace
}  // namespace nextword
