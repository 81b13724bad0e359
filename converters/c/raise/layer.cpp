#include "converters/c/raise/layer.h"

namespace nncv::c {

std::string View::text() const {
  constexpr size_t most_axes = 8;
  Ints sizes, steps;
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] == 1) continue;
    if (!steps.empty() && steps.back() == strides[axis] * extents[axis]) {
      sizes.back() *= extents[axis];
      steps.back() = strides[axis];
    } else {
      sizes.push_back(extents[axis]);
      steps.push_back(strides[axis]);
    }
  }
  require(sizes.size() <= most_axes, fmt::format("more than {} axes", most_axes));
  if (sizes.empty()) return fmt::format("{{{}, 1, {{1}}, {{0}}}}", start);
  return fmt::format("{{{}, {}, {{{}}}, {{{}}}}}", start, sizes.size(), fmt::join(sizes, ", "), fmt::join(steps, ", "));
}

void Layer::call(std::string kernel, Values outputs, Values inputs, Attributes settings) {
  apply(std::move(kernel), "", std::move(outputs), std::move(inputs), std::move(settings));
}

void Layer::apply(std::string kernel, std::string function, Values outputs, Values inputs, Attributes settings) {
  for (const Value& operand : concat(outputs, inputs))
    require(!operand || count_of(operand) > 0, node().op + " of an empty tensor");
  calls.emplace_back(std::move(kernel), std::move(function), std::move(outputs), std::move(inputs),
                     std::move(settings));
}

Value Layer::each(std::string function, const Value& y, const Values& operands) {
  constexpr std::array loops{"map", "zip", "zip3"}, views{"a", "b", "c"};
  Attributes settings = {{"count", count_of(y)}};
  for (size_t k = 0; k < operands.size() && operands.size() > 1; ++k) {
    const Ints extents = count_of(operands[k]) == 1 ? Ints{} : operands[k].extents();
    settings.emplace_back(views[k], View::broadcast(extents, y.extents()).text());
  }
  apply(loops[operands.size() - 1], std::move(function), {y}, operands, settings);
  return y;
}

void Layer::copy(const Value& y, const View& to, const Value& x, const View& from) {
  if (product(from.extents) == 0) return;
  call("copy", {y}, {x}, {{"count", product(from.extents)}, {"from", from.text()}, {"to", to.text()}});
}

void Layer::fill(const Value& y, const Value& x) {
  copy(y, View::whole(y), x, View::broadcast(count_of(x) == 1 ? Ints{} : x.extents(), y.extents()));
}

Value scratch(DType dtype, const Ints& extents) { return {"", {dtype, to_shape(extents)}}; }

Attributes lanes_along(const Value& x, int64_t axis) {
  const Ints extents = x.extents();
  return {{"lanes", product(erased(extents, axis))}, {"size", extents[axis]}, {"step", strides_of(extents)[axis]}};
}

}  // namespace nncv::c
