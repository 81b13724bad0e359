// Functions whose arguments hold a shape, and with it perhaps the batch.
#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

// Works out a -1 from the number of elements.
Value reshape_inferring(Call& op, const Value& x, const Shape& target) {
  const auto open = std::ranges::find(target, -1);
  if (open == target.end()) return op.reshape(x, target);
  const int64_t axis = open - target.begin();
  const Dim others = product(erased(target, axis));
  const auto size = others == 0 ? std::nullopt : exact_div(product(x.shape()), others);
  if (size && !std::ranges::contains(drop(target, axis + 1), -1)) return op.reshape(x, replaced(target, axis, *size));
  return op.emit("Reshape", {x, op.sizes(target)}, {{"allowzero", true}});
}

// Early releases of the Console leave the batch out of the argument, though not out of the result's declared shape.
bool lacks_batch(Call& op, const Value& x, const Shape& target, const Dim& batch) {
  if (product(x.shape()) != batch * product(target)) return false;
  const Value& declared = op.node().outputs[0];
  return equal(batch, 1) == Truth::no || (declared.has_shape() && declared.rank() == std::ssize(target) + 1);
}

// A leading -1 is the batch, and one other is inferred. What nnabla's readers disagree on gets a warning.
Value reshape(Call& op) {
  const Value x = op.input(0);
  const Shape target = to_shape(op.integers("shape"));
  const std::optional<Dim> batch = op.batch();
  if (!batch || op.output_count() != 1) return reshape_inferring(op, x, target);

  if (!target.empty() && target[0] == -1) {
    const Shape batched = replaced(target, 0, *batch);
    if (std::ranges::contains(batched, -1)) return reshape_inferring(op, x, batched);
    if (equal(product(batched), product(x.shape())) == Truth::no)
      op.warn(code::bad_attribute,
              fmt::format("the -1 of {} cannot be the batch {} for the input {}, so it is inferred", target, *batch,
                          x.shape()));
  } else if (lacks_batch(op, x, target, *batch)) {
    op.warn(code::bad_attribute, fmt::format("the shape {} lacks the batch, which is put in front", target));
    return op.reshape(x, inserted(target, 0, *batch));
  }
  return reshape_inferring(op, x, target);
}

Value broadcast(Call& op, const Value& x, const Shape& shape) {
  const Value y = op.expand(x, shape);
  const auto fits = [](const Dim& a, const Dim& b) { return equal(a, b) != Truth::no; };
  if (!std::ranges::equal(y.shape(), shape, fits))
    fail(code::shape_mismatch, "{} cannot be broadcast to {}", x.shape(), shape);
  return y;
}

// The second input is spread to the shape of the first, from `axis` on; if that is negative, to its trailing axes.
Value broadcast_to(Call& op) {
  const Value like = op.input(0), x = op.input(1);
  const int64_t axis = op.integer("axis");
  const Ints trailing = axis < 0 ? Ints{} : iota(x.rank(), like.rank() - normalize_axis(axis, like.rank()));
  return broadcast(op, op.unsqueeze(x, trailing), like.shape());
}

// Short lists belong to the trailing axes.
Value slice(Call& op) {
  const Value x = op.input(0);
  const Ints starts = op.integers("start");
  const int64_t count = std::ssize(starts), none = INT32_MAX;
  const Ints stops = op.integers("stop", count), steps = op.integers("step", count);
  if (count > x.rank()) fail(code::bad_attribute, "it slices {} axes, but the input is {}", count, x.shape());

  Ints from, to, axes, by;
  for (int64_t k = 0; k < count; ++k) {
    const int64_t axis = x.rank() - count + k, step = steps[k] == none ? 1 : steps[k];
    const int64_t start = starts[k] == none && step > 0 ? 0 : starts[k];
    const int64_t stop = stops[k] == none && step < 0 ? -none : stops[k];
    const bool from_the_start = start == 0 && step == 1;
    if (from_the_start && (stop == none || at_most(x.dim(axis), stop) == Truth::yes)) continue;
    if (from_the_start && stop > 0 && op.is_saved_batch(axis, stop)) {
      op.warn(code::pinned_batch, fmt::format("its bound of {} is the batch size that it was saved with, so it keeps "
                                              "all samples; nnabla would drop the rest of a larger batch",
                                              stop));
      continue;
    }
    from.push_back(start);
    to.push_back(stop);
    axes.push_back(axis);
    by.push_back(step);
  }
  if (axes.empty()) return op.emit("Identity", {x});
  return op.emit("Slice", {x, constant(from), constant(to), constant(axes), all_equal(by, 1) ? Value() : constant(by)});
}

Value shape_of(Call& op) {
  const Attributes end = op.integer("end") == 0 ? Attributes{} : Attributes{{"end", op.integer("end")}};
  return op.emit("Shape", {op.input(0)}, concat(end, {{"start", op.integer("start")}}));
}

Value arange(Call& op) {
  const auto argument = [&](std::string_view name) { return scalar(DType::float32, op.real(name)); };
  return op.emit("Range", {argument("start"), argument("stop"), argument("step")});
}

Value linspace(Call& op) {
  const int64_t count = op.integer("num");
  const double step = count > 1 ? (op.real("stop") - op.real("start")) / static_cast<double>(count - 1) : 0;
  op.ignore({"stop"});
  return op.add(op.mul(op.cast(op.range(count), DType::float64), step), op.real("start"));
}

}  // namespace

Rules shapes() {
  return {
      rule("Arange", arange),
      rule("Broadcast", [](Call& op) { return broadcast(op, op.input(0), op.shape("shape")); }),
      rule("BroadcastTo", broadcast_to),
      rule("Constant", [](Call& op) { return op.full(op.shape("shape"), DType::float32, op.real("val")); }),
      rule("Linspace", linspace),
      rule("Reshape", reshape),
      rule("Shape", shape_of),
      rule("Slice", slice),
  };
}

}  // namespace nncv::nnp
