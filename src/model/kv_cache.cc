#include "model/kv_cache.h"

#include <algorithm>
#include <utility>

namespace nextword {
namespace {

const KvFormat& FormatFor(Precision precision) { return precision == Precision::kF32 ? kFloatKv : kInt16Kv; }

}  // namespace

KvPage::KvPage(AlignedBuffer<uint8_t> blocks, std::shared_ptr<int> pages_in_use)
    : blocks_(std::move(blocks)), pages_in_use_(std::move(pages_in_use)) {
  ++*pages_in_use_;
}

uint64_t KvCache::PageBytes(const ModelConfig& config, Precision precision) {
  return uint64_t{FormatFor(precision).block_bytes(config.head_size)} * config.layers * config.kv_heads;
}

KvCache::KvCache(const ModelConfig& config, Precision precision, int max_pages)
    : format_(FormatFor(precision)),
      kv_heads_(config.kv_heads),
      block_bytes_(format_.block_bytes(config.head_size)),
      page_bytes_(static_cast<size_t>(PageBytes(config, precision))),
      max_pages_(max_pages) {}

bool KvCache::Reserve(Sequence& sequence, int count) {
  if (count == 0) return true;
  const size_t needed = PagesFor(sequence.size() + count);
  sequence.pages.resize(std::max(needed, sequence.pages.size()));
  for (size_t i = sequence.size() / kPageTokens; i < needed; ++i) {
    std::shared_ptr<KvPage>& page = sequence.pages[i];
    if (page.use_count() == 1) continue;
    std::shared_ptr<KvPage> own = NewPage();
    if (own == nullptr) {
      sequence.Truncate(sequence.size());  // Returns the pages that hold nothing yet.
      return false;
    }
    if (page != nullptr) std::copy_n(page->data(), page_bytes_, own->data());
    page = std::move(own);
  }
  sequence.tokens.reserve(needed * kPageTokens);
  return true;
}

std::shared_ptr<KvPage> KvCache::NewPage() {
  if (*pages_in_use_ >= max_pages_) return nullptr;
  auto blocks = AlignedBuffer<uint8_t>::Create(page_bytes_);
  return blocks.ok() ? std::make_shared<KvPage>(*std::move(blocks), pages_in_use_) : nullptr;
}

}  // namespace nextword
