#include "jobs/records/ranking.h"

#include <cmath>
#include <ranges>

#include "formats/records/labels.h"

namespace nncv {
namespace {

// 0 for an output that is no row of scores.
int64_t class_count(const ResultField& field) {
  const Ints extents = drop(field.values.extents(), 1);
  const int64_t count = product(extents);
  return is_float(field.values.dtype()) && count > 1 && std::ranges::contains(extents, count) ? count : 0;
}

Tensor text_list(const Texts& texts) { return Tensor::of(DType::string, {std::ssize(texts)}, texts); }

Ranking ranking_of(const ResultField& field, int64_t most, std::optional<Tensor> labels) {
  const int64_t records = field.values.extents()[0], classes = class_count(field), top = std::min(most, classes);
  const Reals scores = field.values.reals();
  Ints indices, positions;
  for (int64_t start = 0; start < std::ssize(scores); start += classes) {
    const auto rank_of = [&](int64_t k) {
      const double score = scores[start + k];
      return std::tuple(!std::isnan(score), std::isnan(score) ? 0 : -score, k);
    };
    Ints best(top);
    std::ranges::partial_sort_copy(std::views::iota(int64_t{0}, classes), best, {}, rank_of, rank_of);
    for (const int64_t k : best) {
      indices.push_back(k);
      positions.push_back(start + k);
    }
  }
  if (!labels && !field.keys.empty()) labels = text_list(field.keys);
  const Ints extents = {records, top};
  return {field.name, Tensor::of(DType::int64, extents, indices), field.values.take(extents, positions),
          labels.transform([&](const Tensor& all) { return all.take(extents, indices); })};
}

}  // namespace

Ranker::Ranker(RankOptions options, int usual_top, const Metadata& metadata) : options_(std::move(options)) {
  if (options_.top > 0 && options_.labels.empty()) own_labels_ = text_list(stored_labels(metadata));
  if (options_.top == 0) options_.top = usual_top;
}

std::vector<Ranking> Ranker::rank(const std::vector<ResultField>& fields) {
  Ints counts = mapped(fields, class_count);
  std::erase(counts, 0);
  if (counts.empty())
    fail(code::usage,
         "--top and --labels need an output that is a row of scores, but a sample's have the shapes {}; pick one with "
         "--output",
         mapped(fields, [](const ResultField& field) { return drop(field.values.extents(), 1); }));
  if (!labels_ && !options_.labels.empty()) labels_ = text_list(read_labels(options_.labels, counts));

  std::vector<Ranking> rankings;
  for (const ResultField& field : fields)
    if (const int64_t count = class_count(field); count > 0 && (!labels_ || labels_->count() == count))
      rankings.push_back(
          ranking_of(field, options_.top, own_labels_ && own_labels_->count() == count ? own_labels_ : labels_));
  return rankings;
}

std::vector<ResultField> Ranker::replace_scores(const std::vector<ResultField>& fields) {
  const std::vector<Ranking> rankings = rank(fields);
  std::vector<ResultField> result;
  for (const ResultField& field : fields) {
    const auto ranking = std::ranges::find(rankings, field.name, &Ranking::output);
    if (ranking == rankings.end()) {
      result.push_back(field);
      continue;
    }
    const auto add = [&](std::string_view name, const Tensor& values) {
      result.emplace_back(fmt::format("{}top_{}", rankings.size() > 1 ? field.name + "/" : "", name),
                          options_.top == 1 ? values.reshaped({values.count()}) : values);
    };
    add("index", ranking->indices);
    if (ranking->labels) add("label", *ranking->labels);
    add("score", ranking->scores);
  }
  return result;
}

}  // namespace nncv
