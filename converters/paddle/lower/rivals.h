// How boxes that overlap put each other out of the running.
#pragma once

#include <cmath>

#include "graph/build/emitter.h"

namespace nncv::paddle {

/// The score of a box that is out of the running.
constexpr double dropped = -HUGE_VAL;

inline Value is_kept(Emitter& op, const Value& scores) { return op.binary("Greater", scores, dropped); }
/// A negative limit is none.
inline Dim at_most_top(const Dim& count, int64_t top) { return top < 0 ? count : min(count, top); }
/// The most scores that are kept along the last axis, as a list of one. It is at least 1, since runtimes differ on
/// empty axes.
Value longest_list(Emitter& op, const Value& scores);

struct Rivalry {
  /// Boxes that overlap by more than this are rivals.
  double threshold;
  /// Each box that stays multiplies the threshold by this, while it is above a half.
  double eta;
  bool is_in_pixels;
  /// How many boxes of a list are needed at most.
  int64_t top;
  /// Whether every box in the running is known to have an area.
  bool has_areas = false;
};

/// The best box stays, its rivals are dropped, and so on with the rest. `scores` is [images, classes, count], in
/// falling order, and `boxes` has one more axis.
Value without_rivals(Emitter& op, const Value& boxes, const Value& scores, const Rivalry& rivalry);

struct Decay {
  bool is_gaussian;
  double sigma;
  bool is_in_pixels;
  int64_t top;
};

/// A score decays by its overlap with each better box, less so where that box is itself overlapped. The operands are
/// as above, and scores that cannot be among the `top` of their list may be dropped.
Value decayed_scores(Emitter& op, const Value& boxes, const Value& scores, const Decay& decay);

/// Core's NonMaxSuppression, on `boxes` of [lists, count, 4] and `scores` of [lists, 1, count].
Value core_selection(Emitter& op, const Value& boxes, const Value& scores, double threshold, int64_t top);

}  // namespace nncv::paddle
