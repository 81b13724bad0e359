#include "converters/raising.h"

#include "graph/ops/properties.h"

namespace nncv {

void require(bool condition, std::string_view otherwise) {
  if (!condition) fail(code::unsupported, "{}", otherwise);
}

const Tensor& Raising::known(int64_t k) const {
  require(input(k).known() != nullptr, fmt::format("{} whose input {} is not a constant", node_.op, k));
  return *node_.inputs[k].known();
}

Ints Raising::reduced_axes() const {
  const auto axes = nncv::reduced_axes(node_);
  require(axes.has_value(), node_.op + " whose axes are not constant");
  return *axes;
}

}  // namespace nncv
