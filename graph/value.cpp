#include "graph/value.h"

#include <cmath>

#include "graph/base/limits.h"

namespace nncv {

Value::Value(std::string name, Type type) : facts_(std::make_shared<Facts>(std::move(name), std::move(type))) {
  limits::expect_rank(has_shape() ? rank() : 0, this->name());
}

Value Value::weight(std::string name, Tensor tensor) {
  Value value(std::move(name), type_of(tensor));
  value.facts_->is_weight = true;
  value.set_known(std::move(tensor));
  return value;
}

Value::Facts& Value::facts() const {
  if (!facts_) fail(code::wrong_arity, "an input that is needed is absent");
  return *facts_;
}

const Shape& Value::shape() const {
  const std::optional<Shape>& shape = type().shape;
  if (!shape) fail(code::needs_shape, "the rank of \"{}\" must be known here; give the inputs' with --shape", name());
  return *shape;
}

const Tensor* Value::known() const { return facts_ && facts_->known ? &*facts_->known : nullptr; }

std::optional<std::vector<Dim>> Value::elements() const {
  const Tensor* tensor = known();
  if (tensor == nullptr) return facts().elements;
  if (tensor->count() > small || dtype() == DType::string || kind_of(dtype()) == Kind::complex) return std::nullopt;
  const auto is_whole = [](double real) { return std::abs(real) < 0x1p53 && real == std::floor(real); };
  if ((is_float(dtype()) || dtype() == DType::uint64) && !std::ranges::all_of(tensor->reals(), is_whole))
    return std::nullopt;
  return to_shape(tensor->integers());
}

void Value::set_elements(std::vector<Dim> elements) const {
  if (is_fixed(elements))
    set_known(Tensor::of(dtype(), extents(), to_extents(elements)));
  else
    facts().elements = std::move(elements);
}

}  // namespace nncv
