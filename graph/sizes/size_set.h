// Says in words what constraints mean, by trying them on every size that could matter.
#pragma once

#include "graph/attribute.h"
#include "graph/sizes/constraint.h"

namespace nncv {

/// The sizes that one free axis may take. Constraints repeat with some period once a size is past their constants, so
/// the sizes up to a limit tell all.
class SizeSet {
 public:
  /// Every size, up to a limit that suits these constraints on one symbol. Nothing if that would be too many to try.
  static std::optional<SizeSet> spanning(const std::vector<Constraint>& constraints);

  /// Drops the sizes that break one of those constraints, and says whether there were any.
  bool narrow(const Constraint& constraint);

  /// In rising order.
  [[nodiscard]] const Ints& sizes() const { return sizes_; }
  /// At most `count` sizes from `least` on, past the limit too.
  [[nodiscard]] Ints from(int64_t least, int64_t count) const;

  /// What follows "must" in the sentences that describe the set, as in "be divisible by 32". Nothing if it is empty, or
  /// has no simple pattern.
  [[nodiscard]] std::optional<Texts> demands() const;

 private:
  SizeSet(int64_t period, int64_t limit) : period_(period), limit_(limit), sizes_(iota(1, limit + 1)) {}
  [[nodiscard]] bool is_endless() const { return !sizes_.empty() && sizes_.back() > limit_ - period_; }
  [[nodiscard]] bool repeats_every(int64_t step) const;

  int64_t period_, limit_;
  Ints sizes_;
};

/// As in "W must be at least 11".
std::string sentence_for(const Constraint& constraint);

}  // namespace nncv
