// The keys and values of the tokens that sequences have read, in pages that they share until one writes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/aligned_buffer.h"
#include "kernels/attention.h"
#include "kernels/matmul.h"
#include "model/config.h"
#include "model/sequence.h"

namespace nextword {

static_assert(kPageTokens == kBlockPositions);

// A block for each layer and KV head. It may outlive its cache.
class KvPage {
 public:
  KvPage(AlignedBuffer<uint8_t> blocks, std::shared_ptr<int> pages_in_use);
  ~KvPage() { --*pages_in_use_; }
  KvPage(const KvPage&) = delete;
  KvPage& operator=(const KvPage&) = delete;

  uint8_t* data() { return blocks_.data(); }

 private:
  AlignedBuffer<uint8_t> blocks_;
  std::shared_ptr<int> pages_in_use_;
};

class KvCache {
 public:
  static uint64_t PageBytes(const ModelConfig& config, Precision precision);

  // Pages take memory only while a sequence holds them.
  KvCache(const ModelConfig& config, Precision precision, int max_pages);

  // Gives the sequence pages of its own for `count` more tokens. False if the limit or the memory forbids it.
  bool Reserve(Sequence& sequence, int count);

  const KvFormat& format() const { return format_; }

  // The block that holds a position.
  void* Block(const Sequence& sequence, int position, int layer, int kv_head) const {
    return sequence.pages[position / kPageTokens]->data() + (block_bytes_ * ((layer * kv_heads_) + kv_head));
  }

 private:
  std::shared_ptr<KvPage> NewPage();

  const KvFormat& format_;
  int kv_heads_;
  size_t block_bytes_;
  size_t page_bytes_;
  int max_pages_;
  std::shared_ptr<int> pages_in_use_ = std::make_shared<int>(0);
};

}  // namespace nextword
