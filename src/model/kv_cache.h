// The memory in which sequences keep what the model has read. They share it until one writes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/aligned_buffer.h"
#include "base/thread_pool.h"
#include "model/sequence.h"

namespace nextword {

// What all layers keep for kPageTokens positions, or a snapshot's state. It may outlive its cache.
class KvPage {
 public:
  KvPage(AlignedBuffer<uint8_t> bytes, std::shared_ptr<size_t> bytes_in_use);
  ~KvPage() { *bytes_in_use_ -= bytes_.size(); }
  KvPage(const KvPage&) = delete;
  KvPage& operator=(const KvPage&) = delete;

  std::span<uint8_t> bytes() { return bytes_.span(); }

  int tally = 0;  // for whoever counts a page's holders; 0 at all other times

 private:
  AlignedBuffer<uint8_t> bytes_;
  std::shared_ptr<size_t> bytes_in_use_;
};

class KvCache {
 public:
  // Pages take memory only while a sequence holds them. All sizes are multiples of 4.
  KvCache(size_t page_bytes, uint64_t max_bytes, ThreadPool& pool)
      : page_bytes_(page_bytes), max_bytes_(max_bytes), pool_(pool) {}

  size_t page_bytes() const { return page_bytes_; }
  size_t bytes_in_use() const { return *bytes_in_use_; }

  // Gives the sequence pages of its own for `count` more tokens. False if the limit or the memory forbids it.
  bool Reserve(Sequence& sequence, int count);

  // All zeros, or null if there is no room.
  std::shared_ptr<KvPage> Allocate(size_t size);

 private:
  size_t page_bytes_;
  uint64_t max_bytes_;
  ThreadPool& pool_;
  std::shared_ptr<size_t> bytes_in_use_ = std::make_shared<size_t>(0);
};

}  // namespace nextword
