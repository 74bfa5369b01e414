#include "calibration/calibrate.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "calibration/allocation.h"
#include "calibration/survey.h"

namespace nextword {
namespace {

constexpr double kSurveyShare = 0.3;  // of the time

MatrixTypes ChooseTypes(const SourceModel& model, const Survey& survey, double bits_per_weight) {
  // In the file's order, so that no tie depends on addresses.
  std::vector<const Matrix*> matrices;
  for (const auto& [matrix, sensitivity] : survey) matrices.push_back(matrix);
  std::ranges::sort(matrices, {}, [&](const Matrix* matrix) { return model.TensorOf(*matrix).offset; });

  std::vector<Claim> claims;
  claims.reserve(matrices.size());
  for (const Matrix* matrix : matrices)
    claims.push_back(
        {static_cast<uint64_t>(matrix->rows()) * matrix->columns(), survey.at(matrix).unit_cost});
  const std::vector<WeightType> chosen = Allocate(claims, bits_per_weight);
  MatrixTypes types;
  for (size_t i = 0; i < matrices.size(); ++i) types[matrices[i]] = chosen[i];
  return types;
}

}  // namespace

absl::Status Calibrate(const SourceModel& model, Passages passages, double bits_per_weight, ThreadPool& pool,
                       MatrixSink sink, Progress progress) {
  RETURN_IF_ERROR(
      CheckPassages(passages, model.weights().token_embedding.rows(), model.config().trained_context));
  const Passages surveyed = passages.first(std::min<size_t>(passages.size(), kSurveyPassages));
  ASSIGN_OR_RETURN(const Survey survey,
                   SurveyModel(model, surveyed, pool, [&](double share) { progress(kSurveyShare * share); }));
  return FitModel(model, passages, survey, ChooseTypes(model, survey, bits_per_weight), pool, sink,
                  [&](double share) { progress(kSurveyShare + ((1 - kSurveyShare) * share)); });
}

}  // namespace nextword
