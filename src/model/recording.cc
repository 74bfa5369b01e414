#include "model/recording.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "model/recording_curve.h"
#include "model/recording_reader.h"
#include "model/recording_tokenizer.h"
#include "tokenizer/vocabulary.h"

namespace nextword {
namespace {

constexpr float kNoChance = -std::numeric_limits<float>::infinity();
constexpr int kMaxPlaces = 1 << 20;

// A text, as a node in the tree of all that were recorded. Within a prompt, it has no curve and no names.
struct Place {
  int parent = -1;
  TokenId token = 0;
  LogitCurve curve;
  std::vector<int> ranks;  // of the tokens that are named, rising
  std::vector<TokenId> names;
};

class Recording final : public LanguageModel {
 public:
  Recording(RecordingReader& reader, int real_size)
      : real_size_(real_size),
        context_length_(reader.Next(1, std::numeric_limits<int>::max())),
        places_(1 + std::min(reader.NextCount(), kMaxPlaces)) {
    for (int index = 1; index < std::ssize(places_); ++index) ReadPlace(reader, index);
  }

  int vocab_size() const override { return 2 * real_size_; }
  int context_length() const override { return context_length_; }
  bool Reserve(Sequence& /*sequence*/, int /*count*/) override { return true; }

  absl::Status CheckKnows(std::span<const TokenId> text, std::optional<TokenId> next) const override {
    const Place& place = Find(text);
    if (place.curve.size() > 0 && (!next || Holds(place, *next))) return absl::OkStatus();
    return Unrecorded("This text goes beyond the recording. Only the model itself can tell its chances.");
  }

  void Forward(std::span<const BatchEntry> batch) override {
    for (const auto& [sequence, tokens, rows] : batch) {
      sequence->tokens.insert(sequence->tokens.end(), tokens.begin(), tokens.end());
      std::span<const TokenId> text = sequence->tokens;
      for (size_t row = rows.size(); row-- > 0; text = text.first(text.size() - 1)) {
        WriteLogits(Find(text), rows[row]);
      }
    }
  }

 private:
  // Places come in the order of their parents, and then of their tokens, so that Find can bisect.
  void ReadPlace(RecordingReader& reader, int index) {
    const Place& previous = places_[index - 1];
    Place& place = places_[index];
    place.parent = reader.Next(std::max(previous.parent, 0), index - 1);
    place.token = reader.Next(place.parent == previous.parent ? previous.token + 1 : 0, real_size_ - 1);
    const int named = reader.NextCount();
    if (named > 0) place.curve = LogitCurve(reader, real_size_);
    for (int rank = -1; std::ssize(place.names) < named && reader.ok();) {
      rank += reader.Next(1, place.curve.size() - 1 - rank);
      place.ranks.push_back(rank);
      place.names.push_back(reader.Next(0, real_size_ - 1));
    }
  }

  // A text that is not in the tree gets the root, which has no curve.
  const Place& Find(std::span<const TokenId> text) const {
    const auto key_of = [](const Place& place) { return std::pair(place.parent, place.token); };
    auto found = places_.begin();
    for (const TokenId token : text) {
      const std::pair key(static_cast<int>(found - places_.begin()), token);
      found = std::ranges::lower_bound(places_, key, {}, key_of);
      if (found == places_.end() || key_of(*found) != key) return places_.front();
    }
    return *found;
  }

  bool Holds(const Place& place, TokenId token) const {
    if (token < real_size_) return std::ranges::count(place.names, token) > 0;
    return std::ranges::count(place.ranks, token - real_size_) == 0;
  }

  // Only a guess can reach a place with no curve, and CheckKnows keeps anyone from reading that row.
  void WriteLogits(const Place& place, float* logits) const {
    std::fill_n(logits, vocab_size(), kNoChance);
    float* const by_rank = logits + real_size_;
    if (place.curve.size() > 0) place.curve.Expand(by_rank);
    for (size_t i = 0; i < place.names.size(); ++i) {
      logits[place.names[i]] = std::exchange(by_rank[place.ranks[i]], kNoChance);
    }
  }

  int real_size_;
  int context_length_;
  std::vector<Place> places_;  // the first is the empty text
};

}  // namespace

absl::StatusOr<LoadedModel> ReadRecording(std::span<const uint8_t> body) {
  RecordingReader reader(body);
  const int vocab_size = reader.Next(1, Vocabulary::kMaxTokens);
  LoadedModel loaded;
  loaded.tokenizer = ReadRecordedTokenizer(reader, vocab_size);
  loaded.model = std::make_unique<Recording>(reader, vocab_size);
  if (!reader.ok() || !reader.ended()) return BadModel("The recording is damaged. Record it again.");
  return loaded;
}

}  // namespace nextword
