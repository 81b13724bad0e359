#include "validators/earned.h"

#include <cmath>
#include <ranges>

namespace nncv {
namespace {

// Another kernel errs by at most half as much as a round does, so the chance that it lands this far beyond all rounds
// is about 1e-10 for an element.
constexpr double margin = 4;
constexpr uint64_t most_rounds = 16, rounds_for_gross_difference = 6;
constexpr int64_t most_sampled = 1 << 16;

int64_t count_in(const Datum& datum) {
  return std::ranges::fold_left(mapped(tensors_in(datum), &Tensor::count), int64_t{0}, std::plus());
}

/// What the rounds have shown of one datum that did not match at once.
class Dispute {
 public:
  Dispute(const Datum& got, const Datum& expected, const Comparison& plain, const Tolerance& tolerance)
      : tolerance_(tolerance), count_(count_in(got)), is_about_form_(plain.misses.empty()), open_(plain.misses) {
    if (is_about_form_) return;
    excess_ = mapped(gaps_at(open_, got, expected, tolerance), [](const Gap& gap) { return gap.error - gap.allowed; });
    for (int64_t position = 0; position < count_; position += ((count_ / most_sampled) | 1))
      sample_.push_back(position);
    farthest_.resize(sample_.size());
  }

  void hear(const Datum& noisy, const Datum& clean) {
    if (!have_same_form(noisy, clean) || (!is_about_form_ && count_in(clean) != count_)) return waver();
    ++rounds_;
    const std::vector<Gap> moves = gaps_at(open_, noisy, clean, tolerance_);
    size_t kept = 0;
    for (size_t k = 0; k < open_.size(); ++k)
      if (excess_[k] > margin * moves[k].error) {
        open_[kept] = open_[k];
        excess_[kept++] = excess_[k];
      }
    open_.resize(kept);
    excess_.resize(kept);
    if (is_over()) return;

    auto record = farthest_.begin();
    for (const Gap& move : gaps_at(sample_, noisy, clean, tolerance_)) {
      const double distance = std::max(move.error, move.allowed);
      record->second = std::max(record->second, std::min(record->first, distance));
      record->first = std::max(record->first, distance);
      ++record;
    }
  }

  /// A round gave another shape, or failed.
  void waver() { wavers_ = true; }

  [[nodiscard]] bool is_over() const { return is_about_form_ ? wavers_ : open_.empty(); }
  [[nodiscard]] bool is_gross() const { return is_about_form_ || 2 * std::ssize(open_) > count_; }

  void settle(Comparison& comparison, const Datum& got, const Datum& expected, Contrast contrast) const {
    if (!is_about_form_) set_misses(comparison, are_rare_jumps() ? Ints() : open_, got, expected, contrast);
    comparison.is_inconclusive = comparison.difference && wavers_;
  }

 private:
  // Behind a rounding or an ArgMax, noise makes a few elements jump, and others in each round. Elements that jumped in
  // just one round tell how many more to expect, and how far.
  [[nodiscard]] bool are_rare_jumps() const {
    double jumps = 0, longest = 0;
    for (const auto& [first, second] : farthest_) {
      if (first <= margin * second) continue;
      ++jumps;
      longest = std::max(longest, first);
    }
    if (jumps == 0 || open_.empty() || rounds_ < 2) return false;
    const double in_a_round = jumps / rounds_ * static_cast<double>(count_) / static_cast<double>(sample_.size());
    return static_cast<double>(open_.size()) <= margin * std::ceil(in_a_round) &&
           std::ranges::max(excess_) <= 2 * longest;
  }

  Tolerance tolerance_;
  int64_t count_;
  bool is_about_form_, wavers_ = false;
  int rounds_ = 0;
  /// The misses that no round has explained yet, and by how much each misses.
  Ints open_;
  Reals excess_;
  /// Evenly spread positions, each with the two longest moves that it has made.
  Ints sample_;
  std::vector<std::pair<double, double>> farthest_;
};

Data results_or_none(const Rerun& model, uint64_t round) try { return model(round); } catch (const Error&) {
  return {};
}

}  // namespace

std::vector<Comparison> compare_earned(const Data& got, const Data& expected, const Tolerance& tolerance,
                                       const std::vector<Rerun>& models, Contrast contrast) {
  if (got.size() != expected.size())
    fail(code::values_differ, "there are {} outputs where {} are expected", got.size(), expected.size());
  std::vector<Comparison> results;
  std::map<size_t, Dispute> disputes;
  for (size_t k = 0; k < got.size(); ++k)
    if (results.emplace_back(compare(got[k], expected[k], tolerance, contrast)).difference && !tolerance.atol &&
        !models.empty())
      disputes.try_emplace(k, got[k], expected[k], results[k], tolerance);

  std::vector<Data> clean(models.size());
  for (uint64_t round = 1; !disputes.empty(); ++round) {
    for (size_t side = 0; side < models.size(); ++side) {
      if (std::ranges::all_of(disputes | std::views::values, &Dispute::is_over)) break;
      if (round == 1) clean[side] = results_or_none(models[side], 0);
      if (clean[side].empty()) continue;
      const Data noisy = results_or_none(models[side], round);
      for (auto& [k, dispute] : disputes) noisy.empty() ? dispute.waver() : dispute.hear(noisy[k], clean[side][k]);
    }
    std::erase_if(disputes, [&](const auto& entry) {
      const auto& [k, dispute] = entry;
      const bool ends = dispute.is_over() || round >= (dispute.is_gross() ? rounds_for_gross_difference : most_rounds);
      if (ends) dispute.settle(results[k], got[k], expected[k], contrast);
      return ends;
    });
  }
  return results;
}

}  // namespace nncv
