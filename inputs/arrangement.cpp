#include "inputs/arrangement.h"

#include "passes/batch/batch_trace.h"

namespace nncv {
namespace {

bool allows(const Dim& size, int64_t extent) { return !size.is_constant() || size == extent; }

Ints without_ones(Ints extents) {
  std::erase(extents, 1);
  return extents;
}

std::optional<Ints> filled_by(const Shape& shape, int64_t count) {
  Ints free_axes = iota(0, std::ssize(shape));
  std::erase_if(free_axes, [&](int64_t axis) { return shape[axis].is_constant(); });
  Ints least = mapped(shape, [](const Dim& size) { return size.is_constant() ? size.value() : 1; });
  const int64_t unit = product(least);
  if (count == unit) return least;
  const bool has_one_choice = free_axes.size() == 1 || (free_axes.size() == 2 && free_axes[0] == 0);
  if (!has_one_choice || unit == 0 || count % unit != 0) return std::nullopt;
  return replaced(least, free_axes.back(), count / unit);
}

}  // namespace

std::optional<Ints> arranged(const Shape& shape, const Ints& given) {
  if (given.size() > 1 || shape.size() == 1) {
    Ints padded = concat(Ints(std::max(shape.size(), given.size()) - given.size(), 1), given);
    if (std::ranges::equal(shape, padded, allows)) return padded;
  }
  auto extents = filled_by(shape, product(given));
  if (extents && given.size() > 1 && without_ones(*extents) != without_ones(given)) return std::nullopt;
  return extents;
}

bool has_room_for(const Value& input, const Ints& extents) {
  return !input.has_shape() || std::ranges::equal(input.shape(), extents, allows);
}

std::optional<int64_t> batch_axis(const Values& inputs, const Value& input) {
  if (!has_axes(input)) return std::nullopt;
  const Dim batch = std::ranges::find_if(inputs, has_axes)->dim(0);
  const auto found = std::ranges::find(input.shape(), batch);
  if (!batch.is_constant() && found != input.shape().end()) return found - input.shape().begin();
  return input.dim(0) == batch || !input.dim(0).is_constant() ? std::optional(0) : std::nullopt;
}

Shape sample_shape(const Values& inputs, const Value& input) {
  const auto axis = batch_axis(inputs, input);
  return axis ? replaced(input.shape(), *axis, 1) : input.shape();
}

}  // namespace nncv
