// Names the classes that score highest.
#pragma once

#include "formats/records/results.h"
#include "graph/model.h"

namespace nncv {

struct RankOptions {
  /// How many classes to give for each record; 0 for the default.
  int top = 0;
  Path labels = {};

  [[nodiscard]] bool is_wanted() const { return top > 0 || !labels.empty(); }
};

/// The best classes of one output. Each tensor is [records, classes given].
struct Ranking {
  std::string output;
  Tensor indices, scores;
  std::optional<Tensor> labels;
};

/// Ranks the outputs that are one row of floats for each record, and as long as the labels if there are any.
/// Scores stay as the model gives them. A tie goes to the lower index, and NaN comes first, so that it is seen.
class Ranker {
 public:
  /// Unless the options name labels, those in the metadata go to each output that has as many classes.
  Ranker(RankOptions options, int usual_top, const Metadata& metadata);

  std::vector<Ranking> rank(const std::vector<ResultField>& fields);
  /// With `top_index`, `top_label` and `top_score` in place of each output that is ranked.
  std::vector<ResultField> replace_scores(const std::vector<ResultField>& fields);

 private:
  RankOptions options_;
  std::optional<Tensor> labels_, own_labels_;
};

}  // namespace nncv
