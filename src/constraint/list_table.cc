#include "constraint/list_table.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace nextword {

ListTable::ListTable() : buckets_(256, kUnknown) {}

int& ListTable::BucketOf(std::span<const int> list) {
  uint32_t hash = 0;
  for (const int item : list) {
    hash = (hash + item) * 0x9e3779b1U;
    hash ^= hash >> 15;
  }
  return buckets_[hash & (buckets_.size() - 1)];
}

int ListTable::Intern(std::span<const int> list) {
  int& bucket = BucketOf(list);
  for (int id = bucket; id != kUnknown; id = entries_[id].next) {
    if (std::ranges::equal((*this)[id], list)) return id;
  }

  const int added = static_cast<int>(entries_.size());
  entries_.push_back({.begin = items_.size(), .size = list.size(), .next = std::exchange(bucket, added)});
  for (const int item : list) items_.push_back(item);
  if (entries_.size() > buckets_.size()) {
    buckets_ = std::vector<int>(2 * buckets_.size(), kUnknown);
    for (int id = 0; id <= added; ++id) entries_[id].next = std::exchange(BucketOf((*this)[id]), id);
  }
  return added;
}

}  // namespace nextword
