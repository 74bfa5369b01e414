#include "constraint/list_table.h"

#include <utility>

namespace nextword {

ListTable::ListTable() : buckets_(256, kUnknown) {}

int ListTable::Intern(std::span<const int> list) {
  uint32_t hash = 0;
  for (const int item : list) {
    hash = (hash + item + 1) * 0x9e3779b1U;
    hash ^= hash >> 15;
  }
  for (int id = BucketOf(hash); id != kUnknown; id = entries_[id].next) {
    const Entry& entry = entries_[id];
    if (entry.hash != hash || entry.size != list.size()) continue;
    size_t same = 0;
    while (same < list.size() && items_[entry.begin + same] == list[same]) ++same;
    if (same == list.size()) return id;
  }

  const int added = static_cast<int>(entries_.size());
  const int next = std::exchange(BucketOf(hash), added);
  entries_.push_back({.begin = items_.size(), .size = list.size(), .hash = hash, .next = next});
  for (const int item : list) items_.push_back(item);
  if (entries_.size() > buckets_.size()) {
    buckets_ = std::vector<int>(4 * buckets_.size(), kUnknown);
    for (int id = 0; id <= added; ++id) entries_[id].next = std::exchange(BucketOf(entries_[id].hash), id);
  }
  return added;
}

}  // namespace nextword
