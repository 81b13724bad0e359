#include "passes/channels.h"

#include <cmath>

namespace nncv {

std::optional<Reals> along_axis(const Value& operand, const Value& x, int64_t axis) {
  if (operand.known() == nullptr || operand.rank() > x.rank()) return std::nullopt;
  const Ints extents = concat(Ints(x.rank() - operand.rank(), 1), operand.extents());
  if (!all_equal(erased(extents, axis), 1) || (extents[axis] != 1 && x.dim(axis) != extents[axis])) return std::nullopt;
  return operand.known()->reshaped({extents[axis]}).broadcast({x.dim(axis).value()}).reals();
}

Reals normalizing_scales(const Node& batch_normalization) {
  const double epsilon = AttributeReader(batch_normalization.attributes).real("epsilon");
  Reals scales = batch_normalization.inputs[1].known()->reals();
  std::ranges::transform(scales, batch_normalization.inputs[4].known()->reals(), scales.begin(),
                         [=](double scale, double variance) { return scale / std::sqrt(variance + epsilon); });
  return scales;
}

}  // namespace nncv
