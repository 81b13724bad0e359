#include "graph/tensors/type.h"

namespace nncv {

std::string Type::dtype_text() const {
  std::string text(name_of(dtype));
  if (container == Container::map || container == Container::sequence_of_maps)
    text = fmt::format("map({}, {})", key, text);
  if (container == Container::sequence || container == Container::sequence_of_maps) text = "seq(" + text + ")";
  return optional ? "optional(" + text + ")" : text;
}

std::string Type::text() const { return dtype_text() + (shape ? fmt::format("{}", *shape) : "[...]"); }

Type merge(const Type& a, const Type& b) {
  if (a.dtype != b.dtype || a.container != b.container)
    fail(code::type_mismatch, "one value is both {} and {}", a.dtype_text(), b.dtype_text());
  Type merged = a;
  merged.optional = a.optional || b.optional;
  if (!merged.shape || !b.shape || merged.shape->size() != b.shape->size()) return merged.with_shape(std::nullopt);
  for (size_t axis = 0; axis < b.shape->size(); ++axis)
    if ((*merged.shape)[axis] != (*b.shape)[axis]) (*merged.shape)[axis] = Dim::unknown();
  return merged;
}

}  // namespace nncv
