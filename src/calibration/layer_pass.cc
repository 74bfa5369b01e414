#include "calibration/layer_pass.h"

#include <utility>

#include "calibration/attention_pass.h"
#include "calibration/convolution_pass.h"
#include "calibration/norm_pass.h"
#include "kernels/activation.h"

namespace nextword {
namespace {

constexpr int kPieceTokens = 64;

void AddBiases(const LayerWeights& layer, Group group, Floats& outputs) {
  int first = 0;
  for (const Projection* projection : ProjectionsOf(layer, group)) {
    const Eigen::Map<const Vector> bias(projection->bias.data(), std::ssize(projection->bias));
    if (bias.size() > 0) outputs.middleRows(first, bias.size()).colwise() += bias;
    first += projection->weight.rows();
  }
}

Eigen::ArrayXf ActivationOf(const ModelConfig& config, Eigen::ArrayXf x) {
  Activate(config.architecture.activation, x.data(), static_cast<int>(x.size()));
  return x;
}

std::unique_ptr<MixerPass> CreateMixerPass(const SourceModel& model, int layer, Passages passages,
                                           ThreadPool& pool) {
  if (model.config().mixers[layer] == kConvolution)
    return std::make_unique<ConvolutionPass>(model.config(), model.weights().layers[layer], passages);
  return std::make_unique<AttentionPass>(model.config(), model.weights(), layer, passages, pool);
}

}  // namespace

std::vector<const Projection*> ProjectionsOf(const LayerWeights& layer, Group group) {
  std::vector<const Projection*> projections = GroupsOf(layer)[group];
  std::erase_if(projections, [](const Projection* projection) { return projection->weight.rows() == 0; });
  return projections;
}

Floats ReadGroup(const SourceModel& model, int layer, Group group) {
  Floats weights;
  for (const Projection* projection : ProjectionsOf(model.weights().layers[layer], group)) {
    const Matrix& matrix = projection->weight;
    weights.conservativeResize(matrix.columns(), weights.cols() + matrix.rows());
    weights.rightCols(matrix.rows()) = model.Read(matrix);
  }
  return weights;
}

Floats Embed(const SourceModel& model, Passages passages, absl::FunctionRef<Vector(TokenId)> embedding_of) {
  const ModelConfig& config = model.config();
  const Floats positions =
      config.architecture.rope ? Floats() : model.Read(model.weights().position_embedding);
  Floats stream(config.width, CountTokens(passages));
  int column = 0;
  for (const auto& passage : passages) {
    for (int position = 0; position < std::ssize(passage); ++position, ++column) {
      stream.col(column) = embedding_of(passage[position]) * config.embedding_scale;
      if (positions.size() > 0) stream.col(column) += positions.col(position);
    }
  }
  return stream;
}

Floats HeadInput(const SourceModel& model, Floats stream) {
  NormPass{model.config(), model.weights().output_norm}.Forward(stream);
  stream /= model.config().logit_divisor;
  return stream;
}

LayerPass::LayerPass(const SourceModel& model, int layer, Passages passages, ThreadPool& pool)
    : config_(model.config()),
      weights_(model.weights().layers[layer]),
      pool_(pool),
      mixer_(CreateMixerPass(model, layer, passages, pool)) {}

absl::Status LayerPass::Forward(Floats& stream, Project project, Tape* tape) const {
  // Each step replaces `branch`, so that no more than two of them are in memory.
  Floats branch;
  const auto multiply = [&](Group group) -> absl::Status {
    if (tape != nullptr) tape->inputs[group] = branch;
    ASSIGN_OR_RETURN(branch, project(group, branch, stream));
    AddBiases(weights_, group, branch);
    if (tape != nullptr) {
      tape->streams[group] = stream;
      tape->outputs[group] = branch;
    }
    return absl::OkStatus();
  };
  const Floats before = config_.parallel_residual ? stream : Floats();

  branch = Normalized(weights_.mixer_norm, stream);
  RETURN_IF_ERROR(multiply(kMixerInputs));
  branch = mixer_->Forward(branch);
  RETURN_IF_ERROR(multiply(kMixerOut));
  stream += config_.residual_scale * Normalized(weights_.mixer_post_norm, std::move(branch));

  branch = Normalized(weights_.feed_forward_norm, config_.parallel_residual ? before : stream);
  RETURN_IF_ERROR(multiply(kGateAndUp));
  branch = Activated(branch);
  RETURN_IF_ERROR(multiply(kDown));
  stream += config_.residual_scale * Normalized(weights_.feed_forward_post_norm, std::move(branch));
  return absl::OkStatus();
}

absl::Status LayerPass::Backward(const Tape& tape, Floats& gradients, ProjectBack project_back) const {
  const auto into_branch = [&](Group group, const Norm& post_norm) {
    return project_back(group,
                        NormalizedBack(post_norm, tape.outputs[group], config_.residual_scale * gradients));
  };
  ASSIGN_OR_RETURN(Floats feed_forward, into_branch(kDown, weights_.feed_forward_post_norm));
  ASSIGN_OR_RETURN(feed_forward,
                   project_back(kGateAndUp, ActivatedBack(tape.outputs[kGateAndUp], feed_forward)));
  const Floats& read = tape.streams[config_.parallel_residual ? kMixerInputs : kGateAndUp];
  feed_forward = NormalizedBack(weights_.feed_forward_norm, read, std::move(feed_forward));
  if (!config_.parallel_residual) gradients += feed_forward;

  ASSIGN_OR_RETURN(Floats mixer, into_branch(kMixerOut, weights_.mixer_post_norm));
  ASSIGN_OR_RETURN(mixer, project_back(kMixerInputs, mixer_->Backward(tape.outputs[kMixerInputs], mixer)));
  gradients += NormalizedBack(weights_.mixer_norm, tape.streams[kMixerInputs], std::move(mixer));
  if (config_.parallel_residual) gradients += feed_forward;
  return absl::OkStatus();
}

Floats LayerPass::Normalized(const Norm& norm, Floats vectors) const {
  ForEachPiece(pool_, vectors.cols(), kPieceTokens, [&](int first, int size) {
    NormPass{config_, norm}.Forward(vectors.middleCols(first, size));
  });
  return vectors;
}

Floats LayerPass::NormalizedBack(const Norm& norm, const Floats& inputs, Floats gradients) const {
  ForEachPiece(pool_, inputs.cols(), kPieceTokens, [&](int first, int size) {
    NormPass{config_, norm}.Backward(inputs.middleCols(first, size), gradients.middleCols(first, size));
  });
  return gradients;
}

Floats LayerPass::Activated(const Floats& gate_and_up) const {
  const int size = config_.hidden_width;
  Floats hidden(size, gate_and_up.cols());
  ForEachColumn(pool_, hidden.cols(), [&](int token) {
    hidden.col(token) = ActivationOf(config_, gate_and_up.col(token).head(size));
    if (config_.architecture.gated) hidden.col(token).array() *= gate_and_up.col(token).tail(size).array();
  });
  return hidden;
}

Floats LayerPass::ActivatedBack(const Floats& gate_and_up, const Floats& gradients) const {
  // A difference over this step gives any activation's slope, closely enough to weigh errors by.
  constexpr float kStep = 1.0F / 32;
  const int size = config_.hidden_width;
  Floats result(gate_and_up.rows(), gate_and_up.cols());
  ForEachColumn(pool_, result.cols(), [&](int token) {
    const Eigen::ArrayXf x = gate_and_up.col(token).head(size);
    const auto gradient = gradients.col(token).array();
    result.col(token).head(size) =
        gradient * (ActivationOf(config_, x + kStep) - ActivationOf(config_, x - kStep)) / (2 * kStep);
    if (!config_.architecture.gated) return;
    result.col(token).head(size).array() *= gate_and_up.col(token).tail(size).array();
    result.col(token).tail(size) = gradient * ActivationOf(config_, x);
  });
  return result;
}

}  // namespace nextword
