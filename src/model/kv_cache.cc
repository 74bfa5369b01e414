#include "model/kv_cache.h"

#include <algorithm>
#include <utility>

#include "kernels/vector_ops.h"

namespace nextword {

KvPage::KvPage(AlignedBuffer<uint8_t> bytes, std::shared_ptr<size_t> bytes_in_use)
    : bytes_(std::move(bytes)), bytes_in_use_(std::move(bytes_in_use)) {
  *bytes_in_use_ += bytes_.size();
}

bool KvCache::Reserve(Sequence& sequence, int count) {
  if (count == 0) return true;
  const size_t needed = PagesFor(sequence.size() + count);
  sequence.pages.resize(std::max(needed, sequence.pages.size()));
  for (size_t i = sequence.size() / kPageTokens; i < needed; ++i) {
    std::shared_ptr<KvPage>& page = sequence.pages[i];
    if (page.use_count() == 1) continue;
    std::shared_ptr<KvPage> own = Allocate(page_bytes_);
    if (own == nullptr) {
      sequence.pages.resize(PagesFor(sequence.size()));  // Returns the pages that hold nothing yet.
      return false;
    }
    if (page != nullptr) std::ranges::copy(page->bytes(), own->bytes().begin());
    page = std::move(own);
  }
  sequence.tokens.reserve(needed * kPageTokens);
  return true;
}

std::shared_ptr<KvPage> KvCache::Allocate(size_t size) {
  if (size > max_bytes_ - bytes_in_use()) return nullptr;
  auto bytes = AlignedBuffer<uint8_t>::CreateUnset(size);
  if (!bytes.ok()) return nullptr;
  // The first touch of fresh memory is slow, so the threads share it.
  auto* floats = reinterpret_cast<float*>(bytes->data());
  pool_.ParallelFor(
      static_cast<int>(size / sizeof(float)),
      [&](int begin, int end, int /*thread*/) { ClearFloats(floats + begin, end - begin); },
      ThreadPool::Cost::kEven);
  return std::make_shared<KvPage>(*std::move(bytes), bytes_in_use_);
}

}  // namespace nextword
