#include "calibration/attention_pass.h"

#include <algorithm>

#include "calibration/norm_pass.h"

namespace nextword {

AttentionPass::AttentionPass(const ModelConfig& config, const Weights& weights, int layer, Passages passages,
                             ThreadPool& pool)
    : config_(config),
      layer_(weights.layers[layer]),
      pool_(pool),
      window_(config.windowed[layer] ? config.window : kMaxContext),
      rope_(config.RopeOf(config.windowed[layer], weights.rope_stretches)) {
  int first_token = 0;
  int longest = 0;
  for (const auto& passage : passages) {
    const auto tokens = static_cast<int>(passage.size());
    for (int kv_head = 0; kv_head < config.kv_heads; ++kv_head)
      tasks_.push_back({first_token, tokens, kv_head});
    first_token += tokens;
    longest = std::max(longest, tokens);
  }

  if (!rope_) return;
  turns_.resize(config.rope_size, longest);
  for (int position = 0; position < longest; ++position)
    rope_->ComputeTurn(position, turns_.col(position).data());
  turns_back_ = turns_;
  turns_back_.bottomRows(config.rope_size / 2) *= -1;  // The sines.
}

Floats AttentionPass::Forward(const Floats& qkv) const {
  const int group = config_.heads / config_.kv_heads;
  Floats attended(config_.query_width(), qkv.cols());
  ForEachColumn(pool_, std::ssize(tasks_), [&](int index) {
    const Task& task = tasks_[index];
    const Floats keys = Prepare(qkv, task, config_.heads + task.kv_head);
    const Floats values = HeadOf(qkv, task, config_.heads + config_.kv_heads + task.kv_head);
    for (int head = task.kv_head * group; head < (task.kv_head + 1) * group; ++head) {
      const Floats weights = Weigh(Prepare(qkv, task, head), keys);
      HeadOf(attended, task, head).noalias() = values * weights.triangularView<Eigen::Upper>();
    }
  });
  return attended;
}

Floats AttentionPass::Backward(const Floats& qkv, const Floats& gradients) const {
  const int group = config_.heads / config_.kv_heads;
  Floats result = Floats::Zero(qkv.rows(), qkv.cols());
  ForEachColumn(pool_, std::ssize(tasks_), [&](int index) {
    const Task& task = tasks_[index];
    const int key_head = config_.heads + task.kv_head;
    const int value_head = key_head + config_.kv_heads;
    const Floats keys = Prepare(qkv, task, key_head);
    Floats of_keys = Floats::Zero(keys.rows(), keys.cols());
    for (int head = task.kv_head * group; head < (task.kv_head + 1) * group; ++head) {
      const Floats queries = Prepare(qkv, task, head);
      const Floats weights = Weigh(queries, keys);
      const auto of_attended = HeadOf(gradients, task, head);
      HeadOf(result, task, value_head).noalias() += of_attended * weights.transpose();

      Floats of_scores = HeadOf(qkv, task, value_head).transpose() * of_attended;
      for (int token = 0; token < task.tokens; ++token) {
        auto column = of_scores.col(token).array();
        const auto weight = weights.col(token).array();
        column = (column - (column * weight).sum()) * weight * config_.attention_scale;
      }
      of_keys.noalias() += queries * of_scores.transpose();
      HeadOf(result, task, head) = Unprepare(qkv, task, head, keys * of_scores);
    }
    HeadOf(result, task, key_head) = Unprepare(qkv, task, key_head, of_keys);
  });
  return result;
}

Floats AttentionPass::Prepare(const Floats& qkv, const Task& task, int head) const {
  Floats vectors = HeadOf(qkv, task, head);
  NormPass{config_, NormOf(head)}.Forward(vectors);
  for (int token = 0; rope_ && token < task.tokens; ++token)
    rope_->Rotate(turns_.col(token).data(), vectors.col(token).data());
  return vectors;
}

Floats AttentionPass::Unprepare(const Floats& qkv, const Task& task, int head, Floats gradients) const {
  for (int token = 0; rope_ && token < task.tokens; ++token)
    rope_->Rotate(turns_back_.col(token).data(), gradients.col(token).data());
  NormPass{config_, NormOf(head)}.Backward(HeadOf(qkv, task, head), gradients);
  return gradients;
}

Floats AttentionPass::Weigh(const Floats& queries, const Floats& keys) const {
  // A smaller weight counts for nothing, and arithmetic on subnormal floats is slow.
  constexpr float kLowestScore = -30;
  Floats weights = Floats::Zero(keys.cols(), queries.cols());
  weights.triangularView<Eigen::Upper>() += config_.attention_scale * keys.transpose() * queries;
  for (int token = 0; token < weights.cols(); ++token) {
    const int unseen = std::max(0, token + 1 - window_);
    weights.col(token).head(unseen).setZero();
    auto seen = weights.col(token).segment(unseen, token + 1 - unseen).array();
    seen = (seen - seen.maxCoeff()).max(kLowestScore).exp();
    seen /= seen.sum();
  }
  return weights;
}

}  // namespace nextword
