#include "converters/nnp/raise/raiser.h"

#include "formats/nnp/network.h"
#include "formats/nnp/nnp.h"
#include "passes/layout.h"

namespace nncv::nnp {
namespace {

Value shaped(const Value& value, const Shape& shape) {
  value.set_type({DType::float32, shape});
  return value;
}

}  // namespace

Value Draft::twin(const Value& core) {
  if (const auto found = values.find(core); found != values.end()) return found->second;
  if (core.known() != nullptr) return values[core] = Value::weight(core.name(), *core.known());
  return values[core] = Value(core.name(), {DType::float32, core.shape()});
}

Value Raiser::call(std::string_view function, Values inputs, Attributes arguments) {
  return call_many(1, function, std::move(inputs), std::move(arguments))[0];
}

Values Raiser::call_many(int64_t output_count, std::string_view function, Values inputs, Attributes arguments) {
  std::erase(inputs, Value());
  Node made{std::string(dialect), std::string(function), std::move(inputs), {}, std::move(arguments)};
  for (int64_t k = 0; k < output_count; ++k) made.outputs.emplace_back("", Type{DType::float32});
  made.name = node().origin.node;
  made.origin = node().origin;
  return draft_.functions.emplace_back(std::move(made)).outputs;
}

Value Raiser::with_number(std::string_view function, const Value& x, double number) {
  return call(function, {x}, {{"val", number}});
}

// One reader infers a -1 and another takes it for the batch, so they agree only where it is both.
Ints Raiser::with_batch_marked(const Shape& shape) const {
  const Ints extents = mapped(shape, [](const Dim& size) { return size.is_constant() ? size.value() : -1; });
  const int64_t free = std::ranges::count(extents, -1);
  require(free == 0 || (free == 1 && std::ranges::contains(shape, draft_.batch)),
          fmt::format("the shape {}, in which the batch is no axis of its own; fix the batch with --batch N", shape));
  return extents;
}

Value Raiser::reshape(const Value& x, const Shape& shape) {
  if (x.type().shape == shape) return x;
  if (x.is_weight()) return Value::weight(x.name(), x.known()->reshaped(to_extents(shape)));
  return shaped(call("Reshape", {x}, {shape_argument("shape", with_batch_marked(shape))}), shape);
}

Value Raiser::with_rank(const Value& x, int64_t rank) {
  return reshape(x, concat(Shape(std::max<int64_t>(rank - x.rank(), 0), 1), x.shape()));
}

// Here a -1 must come first, so the batch changes places with the first axis for the while.
Value Raiser::broadcast(const Value& x, const Shape& shape) {
  Value aligned = with_rank(x, std::ssize(shape));
  if (aligned.shape() == shape) return aligned;
  const Ints extents = with_batch_marked(shape);
  Ints order = iota(0, std::ssize(shape));
  if (const auto batch = std::ranges::find(extents, -1); batch != extents.end())
    std::swap(order[0], order[batch - extents.begin()]);
  const Value spread =
      call("Broadcast", {transpose(aligned, order)}, {shape_argument("shape", picked(extents, order))});
  return shaped(transpose(spread, order), shape);
}

Value Raiser::full(const Shape& shape, double value) {
  const Shape seed = is_fixed(shape) ? shape : Shape(shape.size(), 1);
  return broadcast(shaped(call("Constant", {}, {{"val", value}, shape_argument("shape", to_extents(seed))}), seed),
                   shape);
}

Value Raiser::transpose(const Value& x, const Ints& order) {
  if (std::ranges::is_sorted(order)) return x;
  return x.is_weight() ? transposed_weight(x, order) : call("Transpose", {x}, {{"axes", order}});
}

Value Raiser::slice(const Value& x, const Shape& shape, int64_t axis, int64_t start, int64_t stop) {
  require(shape[axis].is_constant(), "a part of the batch");
  const Ints ends = mapped(shape, [](const Dim& size) { return size.is_constant() ? size.value() : INT32_MAX; });
  return call("Slice", {x},
              {{"start", replaced(Ints(shape.size(), 0), axis, start)},
               {"stop", replaced(ends, axis, stop)},
               {"step", Ints(shape.size(), 1)}});
}

Value Raiser::pad(const Value& x, const Ints& before, const Ints& after, const std::string& mode, double value) {
  Ints widths;
  for (size_t k = 0; k < before.size(); ++k)
    if (!widths.empty() || before[k] != 0 || after[k] != 0) widths = concat(widths, {before[k], after[k]});
  return widths.empty() ? x : call("Pad", {x}, {{"pad_width", widths}, {"mode", mode}, {"constant_value", value}});
}

Attribute shape_argument(std::string name, Ints extents) {
  return encoded({std::move(name), std::move(extents)}, as_shape);
}

Attribute flag_argument(std::string name, bool value) { return encoded({std::move(name), value}, as_truth); }

}  // namespace nncv::nnp
