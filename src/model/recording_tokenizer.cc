#include "model/recording_tokenizer.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "tokenizer/vocabulary.h"

namespace nextword {
namespace {

class RecordedTokenizer final : public Tokenizer {
 public:
  RecordedTokenizer(RecordingReader& reader, int vocab_size) : texts_(vocab_size) {
    ends_ = ReadTokens(reader);
    TokenId token = -1;
    for (int count = reader.NextCount(); count > 0; --count) {
      token += reader.Next(1, vocab_size - 1 - token);
      if (!reader.ok()) return;
      texts_[token] = reader.NextText(Vocabulary::kMaxTokenBytes);
      ids_.emplace(texts_[token], token);
      longest_ = std::max(longest_, texts_[token].size());
    }
    for (const TokenId end : ends_) ids_.erase(texts_[end]);
    for (int count = reader.NextCount(); count > 0 && reader.ok(); --count) {
      prompts_.push_back({std::string(reader.NextText(std::numeric_limits<int>::max())), ReadTokens(reader)});
    }
  }

  int size() const override { return 2 * unspelt(); }

  std::vector<TokenId> Encode(std::string_view text, bool /*special*/) const override {
    const Prompt none;
    const Prompt* best = &none;
    for (const Prompt& prompt : prompts_) {
      // The token that stands for an empty prompt is no part of longer ones.
      const bool fits = prompt.text.empty() ? text.empty() : text.starts_with(prompt.text);
      if (fits && prompt.text.size() >= best->text.size()) best = &prompt;
    }
    return Split(text.substr(best->text.size()), best->tokens);
  }

  std::vector<TokenId> EncodeContinuation(std::string_view text) const override { return Split(text, {}); }

  std::string_view Bytes(TokenId token) const override {
    return token >= 0 && token < unspelt() ? std::string_view(texts_[token]) : std::string_view();
  }

  bool IsControl(TokenId token) const override { return std::ranges::count(ends_, token) > 0; }
  std::optional<TokenId> prompt_prefix() const override { return std::nullopt; }  // the prompts have theirs
  std::optional<TokenId> start_of_text() const override { return unspelt(); }
  std::span<const TokenId> end_tokens() const override { return ends_; }

 private:
  struct Prompt {
    std::string text;
    std::vector<TokenId> tokens;
  };

  // The first token that is not the real model's.
  TokenId unspelt() const { return static_cast<TokenId>(texts_.size()); }

  std::vector<TokenId> ReadTokens(RecordingReader& reader) const {
    std::vector<TokenId> tokens(reader.NextCount());
    for (TokenId& token : tokens) token = reader.Next(0, unspelt() - 1);
    return tokens;
  }

  // Appends to `tokens`.
  std::vector<TokenId> Split(std::string_view text, std::vector<TokenId> tokens) const {
    while (!text.empty()) {
      size_t length = std::min(longest_, text.size());
      while (length > 1 && !ids_.contains(text.substr(0, length))) --length;
      const auto found = ids_.find(text.substr(0, length));
      tokens.push_back(found == ids_.end() ? unspelt() : found->second);
      text.remove_prefix(length);
    }
    return tokens;
  }

  std::vector<std::string> texts_;
  std::map<std::string, TokenId, std::less<>> ids_;  // without the end tokens
  size_t longest_ = 1;
  std::vector<TokenId> ends_;
  std::vector<Prompt> prompts_;
};

}  // namespace

std::unique_ptr<Tokenizer> ReadRecordedTokenizer(RecordingReader& reader, int vocab_size) {
  return std::make_unique<RecordedTokenizer>(reader, vocab_size);
}

}  // namespace nextword
