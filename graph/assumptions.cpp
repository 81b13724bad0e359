#include "graph/assumptions.h"

namespace nncv {

std::optional<Bindings> bind_symbols(const Values& inputs, const std::vector<std::optional<Datum>>& data) {
  Bindings bindings;
  for (size_t k = 0; k < data.size(); ++k) {
    const Datum given = data[k].value_or(Datum());
    if (!given.is<Tensor>() || !inputs[k].has_shape() || inputs[k].rank() != given.tensor().rank()) continue;
    for (int64_t axis = 0; axis < inputs[k].rank(); ++axis) {
      const Dim extent = given.tensor().extents()[axis];
      if (inputs[k].dim(axis).is_symbol() &&
          bindings.try_emplace(inputs[k].dim(axis).text(), extent).first->second != extent)
        return std::nullopt;
    }
  }
  return bindings;
}

std::optional<Bindings> assumed_sizes(const Graph& graph, const Data& inputs) {
  auto sizes = bind_symbols(graph.inputs, {inputs.begin(), inputs.end()});
  if (!sizes) return std::nullopt;

  // A declared size may be an expression, or be built from symbols that no axis has by itself.
  const auto has_its_shape = [&](const Value& input, const Datum& given) {
    const auto fits = [&](const Dim& size, int64_t extent) {
      if (size.is_symbol()) return extent > 0 || size.may_be_zero();
      return size.depends_on_data() || size.substitute(*sizes) == extent;
    };
    return !given.is<Tensor>() || !input.type().is_tensor() || !input.has_shape() ||
           std::ranges::equal(input.shape(), given.tensor().extents(), fits);
  };
  const auto is_broken = [&](const Constraint& constraint) { return constraint.holds(*sizes) == Truth::no; };
  if (!std::ranges::equal(graph.inputs, inputs, has_its_shape) || std::ranges::any_of(graph.constraints, is_broken))
    return std::nullopt;
  return sizes;
}

}  // namespace nncv
