#include "reference/families.h"
#include "reference/indexing.h"
#include "reference/ranks.h"

namespace nncv::reference {
namespace {

// Floats, as runtimes compute them: an overlap right at the threshold hangs on the last bit.
struct Box {
  std::array<float, 2> low, high;

  Box(const float* numbers, bool is_centred) {
    for (const int axis : {0, 1}) {
      const float a = numbers[axis], b = numbers[axis + 2];
      low[axis] = is_centred ? a - (b / 2) : std::min(a, b);
      high[axis] = is_centred ? a + (b / 2) : std::max(a, b);
    }
  }
  [[nodiscard]] float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
};

/// A list for each number, so that a box is held against all of them in vectors.
class KeptBoxes {
 public:
  [[nodiscard]] int64_t count() const { return std::ssize(areas_); }

  bool add_unless_covered(const Box& box, float most_overlap) {
    const float area = box.area();
    int covering = 0;
    for (size_t k = 0; k < areas_.size(); ++k) {
      const auto side = [&](int axis) {
        return std::max(
            std::min(highs_[axis].data()[k], box.high[axis]) - std::max(lows_[axis].data()[k], box.low[axis]), 0.0F);
      };
      const float shared = side(0) * side(1), overlap = shared / (areas_.data()[k] + area - shared);
      covering += (shared > 0 ? overlap : 0) > most_overlap ? 1 : 0;
    }
    if (covering > 0) return false;
    for (const int axis : {0, 1}) {
      lows_[axis].push_back(box.low[axis]);
      highs_[axis].push_back(box.high[axis]);
    }
    areas_.push_back(area);
    return true;
  }

 private:
  std::array<std::vector<float>, 2> lows_, highs_;
  std::vector<float> areas_;
};

void non_max_suppression(Call& call) {
  const std::vector<float> corners = call.input(0).values<float>();
  const Reals scores = call.input(1).reals();
  const int64_t classes = call.input(1).extents()[1], most = call.has_input(2) ? call.input(2).integer() : 0;
  const auto most_overlap = static_cast<float>(call.reals_or(3, 1, 0)[0]);
  const double least_score = call.reals_or(4, 1, -HUGE_VAL)[0];
  const bool is_centred = call.flag("center_point_box");

  Ints selected;
  int64_t list = 0;
  std::vector<std::pair<double, int64_t>> candidates;
  for_each_lane(call.input(1).extents(), {2}, [&](Lane lane) {
    // Few of them are ever looked at, so they are not sorted. Of equal scores, the earlier box comes first.
    candidates.clear();
    for (int64_t k = 0; k < std::ssize(lane); ++k)
      if (scores[lane[k]] > least_score) candidates.emplace_back(scores[lane[k]], -k);
    std::ranges::make_heap(candidates);

    KeptBoxes kept;
    for (; !candidates.empty() && kept.count() < most; candidates.pop_back()) {
      std::ranges::pop_heap(candidates);
      const int64_t k = -candidates.back().second;
      if (kept.add_unless_covered({&corners[4 * ((list / classes * lane.size()) + k)], is_centred}, most_overlap))
        selected.insert(selected.end(), {list / classes, list % classes, k});
    }
    ++list;
  });
  call.set_output(0, Tensor::list(selected).reshaped({std::ssize(selected) / 3, 3}));
}

void unique(Call& call) {
  const Tensor x = call.has("axis") ? call.input(0) : call.input(0).reshaped({call.input(0).count()});
  const int64_t axis = call.integer("axis", 0);
  const Ints ranks = ranks_of(x);
  std::map<Ints, Ints> places_by_content;
  int64_t place = 0;
  for_each_lane(x.extents(), erased(iota(0, x.rank()), axis), [&](Lane slice) {
    places_by_content[mapped(slice, [&](int64_t k) { return ranks[k]; })].push_back(place++);
  });
  std::vector<Ints> groups = mapped(places_by_content, [](const auto& entry) { return entry.second; });
  if (!call.flag("sorted")) std::ranges::sort(groups);

  Ints inverse(place);
  for (int64_t group = 0; group < std::ssize(groups); ++group)
    for (const int64_t member : groups[group]) inverse[member] = group;
  const Ints firsts = mapped(groups, [](const Ints& group) { return group[0]; });
  call.set_output(0, gathered(x, axis, firsts));
  call.set_output(1, Tensor::list(firsts));
  call.set_output(2, Tensor::list(inverse));
  call.set_output(3, Tensor::list(mapped(groups, [](const Ints& group) { return std::ssize(group); })));
}

}  // namespace

Kernels selection() {
  return {
      {"NonMaxSuppression", non_max_suppression},
      {"Unique", unique},
  };
}

}  // namespace nncv::reference
