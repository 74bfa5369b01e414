#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace nextword {

// Numbers lists of integers from 0 up, so that equal lists have equal numbers, and keeps notes on each.
class ListTable {
 public:
  static constexpr int kUnknown = -1;

  struct Notes {
    int tokens_to_close = kUnknown;
    int mark = kUnknown;
    int prefix = kUnknown;
  };

  ListTable();

  // `list` must not lie in this table.
  int Intern(std::span<const int> list);

  // Both hold until the next Intern.
  std::span<const int> operator[](int id) const {
    return {items_.data() + entries_[id].begin, entries_[id].size};
  }
  Notes& notes(int id) { return entries_[id].notes; }

  size_t bytes() const {
    return ((items_.size() + buckets_.size()) * sizeof(int)) + (entries_.size() * sizeof(Entry));
  }

 private:
  struct Entry {
    size_t begin;
    size_t size;
    uint32_t hash;
    int next;  // In the same bucket.
    Notes notes;
  };

  int& BucketOf(uint32_t hash) { return buckets_[hash & (buckets_.size() - 1)]; }

  std::vector<int> items_;
  std::vector<Entry> entries_;
  std::vector<int> buckets_;
};

}  // namespace nextword
