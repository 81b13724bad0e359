#include "runner/layout.h"

#include <ranges>

namespace nncv {

Layout Layout::dense(const Ints& extents, const Ints& order) {
  Layout layout{extents, Ints(extents.size())};
  for (int64_t stride = 1; const int64_t axis : std::views::reverse(order))
    layout.strides[axis] = std::exchange(stride, stride * extents[axis]);
  return layout;
}

Ints Layout::order() const {
  Ints axes = row_major(rank());
  if (is_dense(axes)) return axes;
  std::ranges::stable_sort(axes, std::greater{}, [&](int64_t axis) {
    const bool stands_still = extents[axis] == 1 || strides[axis] == 0;
    return stands_still ? INT64_MAX : std::abs(strides[axis]);
  });
  return axes;
}

bool Layout::is_dense(const Ints& order) const {
  const std::vector<Run> all = runs({*this}, order);
  return all.empty() || (all.size() == 1 && strides[all[0].innermost_axis] == 1);
}

std::vector<Layout::Run> Layout::runs(const std::vector<Layout>& layouts, const Ints& order) {
  std::vector<Run> found;
  for (const int64_t axis : std::views::reverse(order)) {
    const int64_t extent = layouts[0].extents[axis];
    const auto goes_on = [&](const Layout& layout) {
      return layout.strides[axis] == layout.strides[found.back().innermost_axis] * found.back().length;
    };
    if (extent == 1) continue;
    if (!found.empty() && std::ranges::all_of(layouts, goes_on))
      found.back().length *= extent;
    else
      found.emplace_back(axis, extent);
  }
  return found;
}

Ints Layout::strides_when_broadcast(const Ints& to) const {
  const Ints own = mapped(row_major(rank()), [&](int64_t axis) { return extents[axis] == 1 ? 0 : strides[axis]; });
  return last(concat(Ints(to.size(), 0), own), std::ssize(to));
}

// Each run can be cut anew, but no new axis can span two of them.
std::optional<Ints> Layout::strides_when_reshaped(const Ints& to) const {
  const std::vector<Run> all = runs({*this}, row_major(rank()));
  Ints found(to.size(), 1);
  auto run = all.begin();
  int64_t taken = 1;
  for (int64_t axis = std::ssize(to) - 1; axis >= 0; --axis) {
    if (to[axis] == 1) continue;
    if (run->length % (taken * to[axis]) != 0) return std::nullopt;
    found[axis] = strides[run->innermost_axis] * taken;
    taken *= to[axis];
    if (taken < run->length) continue;
    taken = 1;
    ++run;
  }
  return found;
}

}  // namespace nncv
