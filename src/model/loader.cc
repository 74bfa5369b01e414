#include "model/loader.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "gguf/reader.h"
#include "model/capacity.h"
#include "model/config.h"
#include "model/fingerprint.h"
#include "model/page_layout.h"
#include "model/tensor_table.h"
#include "model/transformer.h"
#include "model/weights.h"
#include "tokenizer/load_tokenizer.h"

namespace nextword {
namespace {

constexpr int kMaxParts = 1 << 16;

// The name of a mix of types, such as Q4_K_M or a calibrated Q4_0, cannot be told from its tensors. Empty for
// other files.
std::string_view NameOfMix(const Metadata& metadata) {
  constexpr int64_t kFirstId = 2;
  constexpr std::array<std::string_view, 17> kNames = {
      "q4_0",   "",       "",       "",       "",       "",       "q5_0",   "",    "q2_k",
      "q3_k_s", "q3_k_m", "q3_k_l", "q4_k_s", "q4_k_m", "q5_k_s", "q5_k_m", "q6_k"};
  const absl::StatusOr<int64_t> id = metadata.Int("general.file_type");
  return id.ok() && *id >= kFirstId && *id < kFirstId + std::ssize(kNames) ? kNames[*id - kFirstId] : "";
}

// Reading half of a head pays if it is about a fifth of the model or more, and has so many rows that few are
// near the best. The planes take a sixth more memory, which a model with snapshots needs for those. This must
// not depend on how the model is split into files.
bool IsWorthSplitting(const Matrix& head, const ModelConfig& config) {
  return head.rows() > 1 << 16 && head.rows() >= int64_t{config.layers} * config.hidden_width &&
         PageLayout(config, Precision::kFast).state_bytes() == 0;
}

}  // namespace

class Loader::Builder final : public GgufSink {
 public:
  Builder(LoadOptions options, ThreadPool& pool) : options_(options), pool_(pool) {}

  absl::Status Feed(std::span<const uint8_t> bytes) {
    if (!reader_) reader_.emplace(*this, GgufOptions{.file_size = options_.file_size});
    return reader_->Feed(bytes);
  }

  absl::Status EndPart() {
    RETURN_IF_ERROR(Feed({}));
    const absl::Status status = reader_->Finish();
    reader_.reset();
    return status;
  }

  absl::StatusOr<LoadedModel> Finish() {
    if (reader_ || parts_seen_ == 0) RETURN_IF_ERROR(EndPart());
    if (parts_seen_ < part_count_) {
      return BadModel("Part ", parts_seen_ + 1, " of this model's ", part_count_, " is missing.");
    }
    if (loaded_.info.quantization.empty()) {
      loaded_.info.quantization = absl::AsciiStrToLower(InfoOf(weights_.layers[0].up.weight.type()).name);
    }
    loaded_.info.fingerprint = fingerprint_.Finish(first_read_, options_.precision);
    loaded_.info.kv_fingerprint = fingerprint_.Finish(config_, options_.precision);
    loaded_.kv_capacity = capacity_.kv_tokens;
    loaded_.pool = &pool_;
    ASSIGN_OR_RETURN(loaded_.model,
                     CreateTransformer(config_, std::move(weights_), capacity_, options_.precision, pool_));
    return std::move(loaded_);
  }

  absl::Status OnHeader(const GgufHeader& header) override {
    header_ = &header;
    RETURN_IF_ERROR(CountPart(header.metadata));
    if (parts_seen_ == 1) RETURN_IF_ERROR(ReadMetadata(header.metadata));
    slots_.clear();
    for (const TensorInfo& tensor : header.tensors) {
      ASSIGN_OR_RETURN(slots_.emplace_back(), table_->Claim(tensor));
    }
    Matrix& head = weights_.output.rows() > 0 ? weights_.output : weights_.token_embedding;
    if (options_.precision == Precision::kFast && IsWorthSplitting(head, config_))
      plane_bytes_ += head.SplitIntoPlanes();
    const bool all_known = parts_seen_ == part_count_;
    if (all_known) RETURN_IF_ERROR(table_->CheckComplete());
    const uint64_t bytes =
        std::max(table_->bytes() + plane_bytes_, all_known ? 0 : options_.file_size.value_or(0));
    ASSIGN_OR_RETURN(capacity_, PlanCapacity(config_, options_, bytes));
    return absl::OkStatus();
  }

  absl::Status OnRows(size_t tensor, int64_t first_row, std::span<const uint8_t> rows) override {
    if (slots_[tensor] == nullptr) return absl::OkStatus();
    fingerprint_.AddRows(header_->tensors[tensor], first_row, rows);
    return slots_[tensor]->Fill(header_->tensors[tensor], static_cast<int>(first_row), rows, &pool_);
  }

 private:
  absl::Status CountPart(const Metadata& metadata) {
    ASSIGN_OR_RETURN(const int64_t index, metadata.Int("split.no", 0));
    ASSIGN_OR_RETURN(int64_t count, metadata.Int("split.count", 1));
    if (count == 0) count = 1;  // llama.cpp leaves 0 in a file that it has merged.
    if (index < 0 || index >= count || count > kMaxParts) {
      return BadModel("The file has the impossible split.no ", index, " and split.count ", count, ".");
    }
    if (parts_seen_ == 0) part_count_ = static_cast<int>(count);
    if (count != part_count_ || parts_seen_ == part_count_) {
      return BadModel("File ", parts_seen_ + 1, " is not a part of the same model as the first.");
    }
    if (index != parts_seen_) {
      return BadModel("Part ", parts_seen_ + 1, " of this model's ", count,
                      " is missing or out of order: part ", index + 1, " came in its place.");
    }
    ++parts_seen_;
    return absl::OkStatus();
  }

  absl::Status ReadMetadata(const Metadata& metadata) {
    ASSIGN_OR_RETURN(config_, ReadConfig(metadata));
    first_read_ = AsFirstRead(config_, metadata);
    ASSIGN_OR_RETURN(loaded_.tokenizer, LoadTokenizer(metadata));
    ASSIGN_OR_RETURN(loaded_.info.name, metadata.String("general.name", ""));
    loaded_.info.architecture = config_.architecture.name;
    loaded_.info.quantization = NameOfMix(metadata);
    loaded_.info.sampling = ReadSamplingAdvice(metadata);
    table_ = std::make_unique<TensorTable>(config_, loaded_.tokenizer->size(), weights_);
    return absl::OkStatus();
  }

  LoadOptions options_;
  ThreadPool& pool_;
  int parts_seen_ = 0;
  int part_count_ = 1;

  // Of the current part.
  std::optional<GgufReader> reader_;
  const GgufHeader* header_ = nullptr;
  std::vector<const TensorSlot*> slots_;

  ModelConfig config_;
  ModelConfig first_read_;
  Capacity capacity_;
  Weights weights_;
  std::unique_ptr<TensorTable> table_;
  uint64_t plane_bytes_ = 0;  // beyond those that the table counts
  Fingerprint fingerprint_;
  LoadedModel loaded_;
};

Loader::Loader(LoadOptions options, ThreadPool& pool) : builder_(std::make_unique<Builder>(options, pool)) {}

Loader::~Loader() = default;

absl::Status Loader::Feed(std::span<const uint8_t> bytes) {
  if (status_.ok()) status_ = builder_->Feed(bytes);
  return status_;
}

absl::Status Loader::EndPart() {
  if (status_.ok()) status_ = builder_->EndPart();
  return status_;
}

absl::StatusOr<LoadedModel> Loader::Finish() {
  RETURN_IF_ERROR(status_);
  status_ = InvalidArgument("The loader has already finished.");
  return std::exchange(builder_, nullptr)->Finish();
}

}  // namespace nextword
