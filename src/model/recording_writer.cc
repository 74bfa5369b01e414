#include "model/recording_writer.h"

#include <utility>

namespace nextword {
namespace {

using Bytes = RecordingWriter::Bytes;

void Append(const auto& more, Bytes& bytes) { bytes.insert(bytes.end(), more.begin(), more.end()); }

void AppendText(const auto& text, Bytes& bytes) {
  AppendNumber(text.size(), bytes);
  Append(text, bytes);
}

void AppendTokens(std::span<const TokenId> tokens, Bytes& bytes) {
  AppendNumber(tokens.size(), bytes);
  for (const TokenId token : tokens) AppendNumber(token, bytes);
}

}  // namespace

void AppendNumber(size_t number, Bytes& bytes) {
  for (; number >= 0x80; number >>= 7) bytes.push_back(number | 0x80);
  bytes.push_back(number);
}

RecordingWriter::RecordingWriter(int vocab_size, int context_length, std::vector<TokenId> end_tokens)
    : vocab_size_(vocab_size), context_length_(context_length), end_tokens_(std::move(end_tokens)) {}

void RecordingWriter::AddPrompt(std::string_view text, std::span<const TokenId> tokens) {
  AppendText(text, prompts_.emplace_back());
  AppendTokens(tokens, prompts_.back());
}

bool RecordingWriter::Put(std::span<const TokenId> text, const Bytes& curve, const std::map<int, Name>& names,
                          int limit) {
  size_t place = 0;
  for (; !text.empty() && places_[place].children.contains(text[0]); text = text.subspan(1))
    place = places_[place].children[text[0]];

  Bytes row;
  Bytes others;  // New spellings and places, with each gap and each parent's number at its longest.
  AppendNumber(names.size(), row);
  Append(curve, row);
  for (int last = -1; const auto& [rank, name] : names) {
    AppendNumber(rank - std::exchange(last, rank), row);
    AppendNumber(name.token, row);
    if (spellings_.contains(name.token)) continue;
    AppendNumber(name.token + 1, others);
    AppendText(name.spelling, others);
  }
  for (const TokenId token : text) {
    others.resize(others.size() + kNumberBytes + Place().row.size());
    AppendNumber(token, others);
  }
  const size_t replaced = (text.empty() ? places_[place] : Place()).row.size();
  const auto growth = static_cast<int>(growth_ + row.size() + others.size() - replaced);
  if (growth > limit) return false;

  growth_ = growth;
  for (const auto& [rank, name] : names) spellings_.emplace(name.token, name.spelling);
  for (const TokenId token : text) {
    place = places_[place].children[token] = places_.size();
    places_.emplace_back();
  }
  places_[place].row = std::move(row);
  return true;
}

Bytes RecordingWriter::Body() const {
  Bytes body;
  AppendNumber(vocab_size_, body);
  AppendTokens(end_tokens_, body);
  AppendNumber(spellings_.size(), body);
  for (TokenId last = -1; const auto& [token, spelling] : spellings_) {
    AppendNumber(token - std::exchange(last, token), body);
    AppendText(spelling, body);
  }
  AppendNumber(prompts_.size(), body);
  for (const Bytes& prompt : prompts_) Append(prompt, body);
  AppendNumber(context_length_, body);

  // Breadth first, which sorts them by parent.
  AppendNumber(places_.size() - 1, body);
  std::vector<size_t> queue = {0};
  for (size_t parent = 0; parent < queue.size(); ++parent) {
    for (const auto& [token, child] : places_[queue[parent]].children) {
      queue.push_back(child);
      AppendNumber(parent, body);
      AppendNumber(token, body);
      Append(places_[child].row, body);
    }
  }
  return body;
}

}  // namespace nextword
