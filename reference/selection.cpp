#include <queue>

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

float overlap(const Box& a, const Box& b) {
  float shared = 1;
  for (const int axis : {0, 1})
    shared *= std::max(std::min(a.high[axis], b.high[axis]) - std::max(a.low[axis], b.low[axis]), 0.0F);
  return shared > 0 ? shared / (a.area() + b.area() - shared) : 0;
}

void non_max_suppression(Call& call) {
  const std::vector<float> corners = call.input(0).values<float>();
  const Reals scores = call.input(1).reals();
  const int64_t classes = call.input(1).extents()[1], most = call.has_input(2) ? call.input(2).integer() : 0;
  const double most_overlap = call.reals_or(3, 1, 0)[0], least_score = call.reals_or(4, 1, -HUGE_VAL)[0];
  const bool is_centred = call.flag("center_point_box");

  Ints selected;
  int64_t list = 0;
  for_each_lane(call.input(1).extents(), {2}, [&](Lane lane) {
    // Few of them are ever looked at, so they are not sorted. Of equal scores, the earlier box comes first.
    std::vector<std::pair<double, int64_t>> candidates;
    for (int64_t k = 0; k < std::ssize(lane); ++k)
      if (scores[lane[k]] > least_score) candidates.emplace_back(scores[lane[k]], -k);

    std::vector<Box> kept;
    for (std::priority_queue best(std::less{}, std::move(candidates)); !best.empty() && std::ssize(kept) < most;
         best.pop()) {
      const int64_t k = -best.top().second;
      const Box box(&corners[4 * ((list / classes * lane.size()) + k)], is_centred);
      if (std::ranges::count_if(kept, [&](const Box& better) { return overlap(better, box) > most_overlap; }) > 0)
        continue;
      kept.push_back(box);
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
