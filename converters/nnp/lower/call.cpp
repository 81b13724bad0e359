#include "converters/nnp/lower/call.h"

#include "formats/nnp/remainder.h"

namespace nncv::nnp {

Value Call::input(int64_t k, int64_t rank) {
  Value x = input(k);
  if (x.rank() != rank) fail(code::shape_mismatch, "input {} has shape {}, but must have rank {}", k, x.shape(), rank);
  return x;
}

Values Call::inputs() {
  return mapped(iota(0, std::max<int64_t>(input_count(), 1)), [&](int64_t k) { return input(k); });
}

Values Call::inputs_of(const Node& function) {
  return mapped(function.inputs, [&](const Value& x) { return cast(op_.translated(x), DType::float32); });
}

const Node* Call::writer(int64_t k) const {
  const auto writes_it = [&](const Node& other) { return std::ranges::contains(other.outputs, node().input(k)); };
  const auto found = std::ranges::find_if(op_.graph().nodes, writes_it);
  return found == op_.graph().nodes.end() ? nullptr : &*found;
}

Ints Call::integers(std::string_view name, int64_t count) const {
  Ints list = integers(name);
  if (std::ssize(list) != count)
    fail(code::bad_attribute, "the argument \"{}\" is {}, but must be {} numbers", name,
         op_.has(name) ? fmt::to_string(list) : "absent", count);
  return list;
}

int64_t Call::positive(std::string_view name) const {
  if (integer(name) < 1)
    fail(code::bad_attribute, "the argument \"{}\" is {}{}, but must be at least 1", name,
         op_.has(name) ? "" : "absent, which means ", integer(name));
  return integer(name);
}

Ints Call::axes(std::string_view name, const Value& x) const {
  Ints listed = normalize_axes(integers(name), x.rank());
  std::ranges::sort(listed);
  return listed;
}

Shape Call::shape(std::string_view name) const {
  return mapped(integers(name), [&](int64_t extent) -> Dim {
    if (extent >= 0) return extent;
    if (const auto size = batch()) return *size;
    fail(code::bad_attribute, "the argument \"{}\" is {}, but the network has no batch size", name, integers(name));
  });
}

std::optional<Dim> Call::batch() const {
  const Batch stored = batch_of(op_.graph());
  if (stored.input) return op_.translated(stored.input).dim(stored.axis);
  return stored.size > 0 ? std::optional<Dim>(stored.size) : std::nullopt;
}

bool Call::is_saved_batch(int64_t axis, int64_t count) const {
  const Batch stored = batch_of(op_.graph());
  const Dim size = op_.input(0).dim(axis);
  if (!stored.input || size != batch()) return false;
  const auto is_declared_free = [&](const Value& variable) {
    return variable && variable.has_shape() && axis < variable.rank() && !variable.dim(axis).is_constant();
  };
  // Where the user has fixed the batch, another axis may happen to have its size.
  const Value x = node().inputs[0];
  if (size.is_constant() && !is_declared_free(x) && (x != stored.input || axis != stored.axis)) return false;
  return (stored.size > 0 && count >= stored.size) || (output_count() > 0 && is_declared_free(node().outputs[0]));
}

Value Call::pad(const Value& x, const Ints& before, const Ints& after, const std::string& mode, double value) {
  if (std::ssize(before) > x.rank())
    fail(code::bad_attribute, "{} axes are to be padded, but the input has the shape {}", before.size(), x.shape());
  const Ints leading(x.rank() - before.size(), 0);
  const Ints pads = nncv::concat(nncv::concat(leading, before), nncv::concat(leading, after));
  if (all_equal(pads, 0)) return x;
  if (mode == "constant") return emit("Pad", {x, constant(pads), scalar(x.dtype(), value)});
  return emit("Pad", {x, constant(pads)}, {{"mode", mode == "repeat" ? "edge" : mode}});
}

Value Call::as_images(const Value& x, int64_t rank, bool channel_last,
                      const std::function<Value(const Value&)>& apply) {
  if (x.rank() == rank && !channel_last) return squeeze(as_images(unsqueeze(x, {0}), rank, false, apply), {0});
  const int64_t channel = x.rank() - rank - 1;
  if (channel < 0) fail(code::shape_mismatch, "the input {} is too small for {} spatial axes", x.shape(), rank);

  const Value planar = channel_last ? move_axis(x, -1, channel) : x;
  const Shape batch_axes = first(x.shape(), channel);
  const Value images = apply(reshape(planar, nncv::concat({product(batch_axes)}, drop(planar.shape(), channel))));
  const Value y = channel == 1 ? images : reshape(images, nncv::concat(batch_axes, drop(images.shape(), 1)));
  return channel_last ? move_axis(y, channel, -1) : y;
}

OpRule rule(std::string function, std::function<Value(Call&)> lower) {
  return rule(std::move(function), [lower = std::move(lower)](Call& call) { return Values{lower(call)}; });
}

OpRule rule(std::string function, std::function<Values(Call&)> lower) {
  return {std::move(function), [lower = std::move(lower)](Lowering& op) {
            // These bear only on memory, on gradients, or on statistics for later runs.
            op.ignore({"inplace", "ste_fine_grained", "decay_rate"});
            Call call(op);
            op.set_outputs(mapped(lower(call), [&](const Value& y) { return op.cast(y, DType::float32); }));
          }};
}

Ints other_axes(const Value& x, const Ints& axes) {
  Ints others = iota(0, x.rank());
  std::erase_if(others, [&](int64_t axis) { return std::ranges::contains(axes, axis); });
  return others;
}

}  // namespace nncv::nnp
