// The tokenizer of every real model. Text is cut at added tokens, then into words, and BPE merges each word.
#include "tokenizer/load_tokenizer.h"

#include <algorithm>
#include <string>
#include <utility>

#include "tokenizer/merge_ranks.h"
#include "tokenizer/pipeline.h"
#include "tokenizer/special_tokens.h"
#include "tokenizer/vocabulary.h"
#include "tokenizer/word_merger.h"

namespace nextword {
namespace {

// Whether `range` overlaps one of `ranges`. Drops those that end before it, as later calls look further on.
bool Overlaps(ByteRange range, std::span<const ByteRange>& ranges) {
  while (!ranges.empty() && ranges.front().end <= range.begin) ranges = ranges.subspan(1);
  return !ranges.empty() && ranges.front().begin < range.end;
}

class BpeTokenizer final : public Tokenizer {
 public:
  explicit BpeTokenizer(const Pipeline& pipeline) : pipeline_(pipeline), vocabulary_(pipeline.alphabet) {}

  absl::Status Read(const Metadata& metadata) {
    RETURN_IF_ERROR(vocabulary_.Read(metadata));
    RETURN_IF_ERROR(ranks_.Read(metadata, vocabulary_));
    ASSIGN_OR_RETURN(special_, ReadSpecialTokens(metadata, vocabulary_));
    ASSIGN_OR_RETURN(template_source_, metadata.String("tokenizer.chat_template", ""));
    return absl::OkStatus();
  }

  int size() const override { return vocabulary_.size(); }
  std::string_view Bytes(TokenId token) const override { return vocabulary_.Bytes(token); }
  bool IsControl(TokenId token) const override { return vocabulary_.IsControl(token); }
  bool needs_nfc() const override { return pipeline_.needs_nfc; }

  std::optional<TokenId> prompt_prefix() const override {
    return pipeline_.adds_bos ? special_.bos : std::nullopt;
  }
  std::optional<TokenId> start_of_text() const override { return special_.bos ? special_.bos : special_.eos; }
  std::span<const TokenId> end_tokens() const override { return special_.ends; }

  std::vector<TokenId> Encode(std::string_view text, bool special) const override {
    const ByteRange literal = {0, special ? 0 : text.size()};
    return EncodeText(text, {&literal, 1}, /*continues=*/false);
  }

  std::vector<TokenId> EncodeContinuation(std::string_view text) const override {
    const ByteRange literal = {0, text.size()};
    return EncodeText(text, {&literal, 1}, /*continues=*/true);
  }

  std::vector<TokenId> EncodeChat(std::string_view text,
                                  std::span<const ByteRange> literal_ranges) const override {
    return EncodeText(text, literal_ranges, /*continues=*/false);
  }

  std::string Decode(std::span<const TokenId> tokens) const override {
    std::string text;
    for (const TokenId token : tokens) text.append(Bytes(token));
    if (pipeline_.space_prefix != SpacePrefix::kNever && text.starts_with(' ')) text.erase(0, 1);
    return text;
  }

  ChatTemplate chat_template() const override {
    ChatTemplate chat;
    if (template_source_.empty()) return chat;
    chat.source = template_source_;
    chat.bos_token = Bytes(special_.bos.value_or(kNoToken));
    chat.eos_token = Bytes(special_.eos.value_or(kNoToken));
    for (TokenId token = 0; token < size(); ++token) {
      if (IsControl(token)) chat.control_tokens.emplace_back(Bytes(token));
    }
    return chat;
  }

 private:
  // The state of one call.
  struct Encoding {
    WordMerger merger;
    bool continues;
    std::string word;
    std::vector<TokenId> tokens;
  };

  std::vector<TokenId> EncodeText(std::string_view text, std::span<const ByteRange> literal_ranges,
                                  bool continues) const {
    Encoding encoding = {WordMerger(vocabulary_, ranks_), continues, {}, {}};
    size_t stretch_begin = 0;
    for (size_t at = 0; at < text.size();) {
      const auto [token, size] = vocabulary_.added_tokens().LongestPrefix(text.substr(at));
      if (size != 0 && !(IsControl(token) && Overlaps({at, at + size}, literal_ranges))) {
        EncodeStretch(text.substr(stretch_begin, at - stretch_begin), stretch_begin == 0, encoding);
        encoding.tokens.push_back(token);
        stretch_begin = at + size;
      }
      at += std::max<size_t>(size, 1);
    }
    EncodeStretch(text.substr(stretch_begin), stretch_begin == 0, encoding);
    return std::move(encoding.tokens);
  }

  void EncodeStretch(std::string_view text, bool is_first, Encoding& encoding) const {
    if (text.empty()) return;
    if (pipeline_.alphabet == Alphabet::kSentencePiece) return EncodeSentencePiece(text, is_first, encoding);
    while (!text.empty()) {
      const size_t size = FirstWordSize(text, pipeline_.split);
      EncodeByteLevelWord(text.substr(0, size), encoding);
      text.remove_prefix(size);
    }
  }

  void EncodeByteLevelWord(std::string_view word, Encoding& encoding) const {
    if (const TokenId token = pipeline_.ignore_merges ? vocabulary_.Find(word) : kNoToken;
        token != kNoToken) {
      encoding.tokens.push_back(token);
      return;
    }
    // As in Hugging Face's BPE, a byte that the vocabulary lacks is dropped, and its neighbours may merge.
    encoding.word.clear();
    for (const char byte : word) {
      if (vocabulary_.ByteToken(byte) != kNoToken) encoding.word.push_back(byte);
    }
    encoding.merger.Encode(encoding.word, kNoToken, encoding.tokens);
  }

  // SentencePiece has no words, so a merge may span a space.
  void EncodeSentencePiece(std::string_view text, bool is_first, Encoding& encoding) const {
    encoding.word.clear();
    AppendUnspelled(text, Alphabet::kSentencePiece, encoding.word);
    if (!(is_first && encoding.continues) && WantsSpaceBefore(encoding.word, is_first)) {
      encoding.word.insert(0, 1, ' ');
    }
    const TokenId unknown = special_.unknown.value_or(kNoToken);
    const std::string_view word = encoding.word;
    size_t begin = 0;
    for (size_t at = 0; at < word.size();) {
      const auto [token, size] = vocabulary_.normalized_tokens().LongestPrefix(word.substr(at));
      if (size != 0) {
        encoding.merger.Encode(word.substr(begin, at - begin), unknown, encoding.tokens);
        encoding.tokens.push_back(token);
        begin = at + size;
      }
      at += std::max<size_t>(size, 1);
    }
    encoding.merger.Encode(word.substr(begin), unknown, encoding.tokens);
  }

  bool WantsSpaceBefore(std::string_view text, bool is_first) const {
    const SpacePrefix rule = pipeline_.space_prefix;
    if (rule == SpacePrefix::kAlways) return true;
    if (text.starts_with(' ')) return false;
    return rule == SpacePrefix::kIfMissing || (rule == SpacePrefix::kFirstIfMissing && is_first);
  }

  Pipeline pipeline_;
  Vocabulary vocabulary_;
  MergeRanks ranks_;
  SpecialTokens special_;
  std::string template_source_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Tokenizer>> LoadTokenizer(const Metadata& metadata) {
  ASSIGN_OR_RETURN(const Pipeline pipeline, ReadPipeline(metadata));
  auto tokenizer = std::make_unique<BpeTokenizer>(pipeline);
  RETURN_IF_ERROR(tokenizer->Read(metadata));
  return tokenizer;
}

}  // namespace nextword
