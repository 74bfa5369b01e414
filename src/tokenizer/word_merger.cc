#include "tokenizer/word_merger.h"

#include <algorithm>
#include <functional>

#include "tokenizer/unicode.h"

namespace nextword {

void WordMerger::Encode(std::string_view word, TokenId unknown, std::vector<TokenId>& tokens) {
  word_ = word;
  Split();
  for (uint32_t begin = 0; begin < word.size(); begin = pieces_[begin].end) Offer(begin);
  while (!heap_.empty()) {
    std::ranges::pop_heap(heap_, std::greater<>());
    const Pair best = heap_.back();
    heap_.pop_back();
    Join(best);
  }
  for (uint32_t begin = 0; begin < word.size(); begin = pieces_[begin].end) {
    Emit(word.substr(begin, pieces_[begin].end - begin), unknown, tokens);
  }
}

void WordMerger::Split() {
  pieces_.assign(word_.size() + 1, {});  // The extra one spares a test for the word's end.
  const bool by_byte = vocabulary_.alphabet() == Alphabet::kByteLevel;
  for (uint32_t begin = 0; begin < word_.size(); begin = pieces_[begin].end) {
    const auto end = static_cast<uint32_t>(begin + (by_byte ? 1 : FirstChar(word_.substr(begin)).size));
    pieces_[begin].end = end;
    pieces_[end].previous = begin;
  }
}

// Considers joining the piece at `begin` with the next one.
void WordMerger::Offer(uint32_t begin) {
  const uint32_t middle = pieces_[begin].end;
  const uint32_t end = pieces_[middle].end;
  if (end == 0) return;
  const TokenId token = vocabulary_.Find(word_.substr(begin, end - begin));
  if (token == kNoToken) return;
  const uint32_t rank = ranks_.Rank(token, middle - begin);
  if (rank == MergeRanks::kNever) return;
  heap_.push_back({rank, begin, end});
  std::ranges::push_heap(heap_, std::greater<>());
}

void WordMerger::Join(const Pair& pair) {
  const uint32_t middle = pieces_[pair.begin].end;
  if (middle == 0 || pieces_[middle].end != pair.end) return;
  pieces_[middle].end = 0;
  pieces_[pair.begin].end = pair.end;
  pieces_[pair.end].previous = pair.begin;
  if (pair.begin > 0) Offer(pieces_[pair.begin].previous);
  Offer(pair.begin);
}

void WordMerger::Emit(std::string_view piece, TokenId unknown, std::vector<TokenId>& tokens) const {
  if (const TokenId token = vocabulary_.Find(piece); token != kNoToken) {
    tokens.push_back(token);
  } else if (std::ranges::all_of(piece, [&](char byte) { return vocabulary_.ByteToken(byte) != kNoToken; })) {
    for (const char byte : piece) tokens.push_back(vocabulary_.ByteToken(byte));
  } else if (unknown != kNoToken && (tokens.empty() || tokens.back() != unknown)) {
    tokens.push_back(unknown);
  }
}

}  // namespace nextword
