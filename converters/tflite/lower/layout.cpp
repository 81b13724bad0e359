// Ops that move elements, or that tell or fill a shape.
#include "converters/tflite/lower/families.h"

namespace nncv::tflite {
namespace {

/// The axis that holds the two parts of a complex number.
int64_t hidden_axes(const Lowering& op) { return op.flag("is_complex", false) ? 1 : 0; }

Value reshaped(Lowering& op) {
  const Ints stated = op.integers("new_shape", {});
  const Value operand = op.optional_input(1);
  Value target = operand && operand.rank() == 1 && operand.dtype() == DType::int32
                     ? index_list(op, 1)
                     : constant(stated == Ints{0} ? Ints() : stated);
  if (hidden_axes(op) > 0) target = op.concat({target, constant(Ints{2})}, 0);
  const auto sizes = target.elements();
  const bool may_be_empty = !sizes || std::ranges::any_of(*sizes, &Dim::may_be_zero);
  return op.emit("Reshape", {op.input(0), target},
                 {{"allowzero", may_be_empty && !(sizes && std::ranges::contains(*sizes, -1))}});
}

Value squeezed(Lowering& op) {
  const Value x = op.input(0);
  const int64_t rank = x.rank() - hidden_axes(op);
  const Ints axes = normalize_axes(op.integers("axes", {}), rank);
  return axes.empty() ? op.emit("Squeeze", {x}) : op.squeeze(x, axes);
}

Value with_new_axis(Lowering& op) {
  return op.unsqueeze(op.input(0),
                      {normalize_axis(known(op, 1, 1).integer(), op.input(0).rank() + 1 - hidden_axes(op))});
}

// Only unsigned bytes are brought to the result's scale.
Value concatenated(Lowering& op) {
  const Values parts = mapped(iota(0, std::ssize(op.node().inputs)), [&](int64_t k) {
    const bool rescales = declared_dtype(op) == DType::uint8 && input_quantization(op, k) != output_quantization(op);
    return rescales ? quantized(op, real(op, k), output_quantization(op), DType::uint8) : op.input(k);
  });
  return op.emit("Concat", parts, {{"axis", op.integer("axis", 0)}});
}

Value packed(Lowering& op) {
  op.ignore({"count"});
  const int64_t axis = op.integer("axis", 0);
  return op.stack(mapped(iota(0, std::ssize(op.node().inputs)), [&](int64_t k) { return op.input(k); }),
                  normalize_axis(axis, op.input(0).rank() + 1));
}

void give_parts(Lowering& op, const Values& parts) {
  ignore_quantization(op);
  op.ignore({"count"});
  op.set_outputs(parts);
}

void unpack(Lowering& op) {
  const int64_t axis = op.axis("axis", op.input(0), 0);
  give_parts(op, mapped(op.split(op.input(0), axis, Shape(op.output_count(), 1)),
                        [&](const Value& part) { return op.squeeze(part, {axis}); }));
}

void split_evenly(Lowering& op) {
  const int64_t axis = known(op, 0, 1).integer();
  give_parts(op, op.split(op.input(1), axis,
                          Shape(op.output_count(),
                                floor_div(op.input(1).dim(axis), std::max<int64_t>(op.output_count(), 1)))));
}

void split_by_sizes(Lowering& op) {
  const int64_t axis = known(op, 2, 1).integer();
  Shape sizes = op.input(1).elements().value_or(Shape());
  if (std::ssize(sizes) != op.output_count()) fail(code::needs_shape, "the size of each part must follow from shapes");
  std::ranges::replace(sizes, Dim(-1), op.input(0).dim(axis) - 1 - std::ranges::fold_left(sizes, Dim(0), std::plus()));
  give_parts(op, op.split(op.input(0), axis, sizes));
}

/// The amounts before each axis, and then those after.
Value pad_amounts(Lowering& op) {
  const Values pairs = entries_of(op, index_list(op, 1));
  Values amounts;
  for (const size_t side : {0, 1})
    for (size_t k = side; k < pairs.size(); k += 2) amounts.push_back(pairs[k]);
  return list_of(op, amounts);
}

Value padded(Lowering& op) {
  const auto how = output_quantization(op);
  Value filler = how ? scalar(op.input(0).dtype(), static_cast<double>(how->zeros[0])) : Value();
  if (op.optional_input(2)) filler = op.reshape(op.input(2), {});
  return op.emit("Pad", {op.input(0), pad_amounts(op), filler});
}

Value mirrored(Lowering& op) {
  Value x = op.input(0);
  if (op.text("mode") == "REFLECT") return op.emit("Pad", {x, pad_amounts(op)}, {{"mode", "reflect"}});
  const Ints pairs = known(op, 1, 2 * x.rank()).integers();
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t before = pairs[2 * axis], after = pairs[(2 * axis) + 1];
    if (std::min(before, after) < 0 || at_most(std::max(before, after), x.dim(axis)) == Truth::no)
      fail(code::bad_value, "the pads {} do not fit {}", pairs, x.shape());
    Values parts = {x};
    if (before > 0) parts = inserted(parts, 0, op.slice(x, axis, before - 1, INT32_MIN, -1));
    if (after > 0) parts.push_back(op.slice(x, axis, -1, -1 - after, -1));
    x = op.concat(parts, axis);
  }
  return x;
}

Value sliced(Lowering& op) {
  const Values starts = entries_of(op, index_list(op, 1)), sizes = entries_of(op, index_list(op, 2));
  Values ends;
  const Value all = constant(Ints{INT32_MAX});
  for (const auto [start, size] : std::views::zip(starts, sizes)) {
    const auto length =
        size.elements().transform([](const Shape& one) { return one[0]; }).value_or(Dim::unknown_integer());
    if (length == -1)
      ends.push_back(all);
    else
      ends.push_back(length.bounds().low >= 0 ? op.add(start, size)
                                              : op.where(op.binary("Less", size, 0.0), all, op.add(start, size)));
  }
  return op.emit("Slice", {op.input(0), list_of(op, starts), list_of(op, ends)});
}

/// Python's indexing, with a bit in each mask for each entry of the lists.
Value strided(Lowering& op) {
  const Values begins = entries_of(op, index_list(op, 1)), ends = entries_of(op, index_list(op, 2));
  const Ints strides = known(op, 3, std::ssize(begins)).integers();
  if (ends.size() != begins.size() || begins.size() > 31)
    fail(code::shape_mismatch, "it has {} begins and {} ends", begins.size(), ends.size());
  op.ignore({"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask", "offset"});
  const auto has = [&](std::string_view mask, size_t k) {
    return ((op.integer(fmt::format("{}_mask", mask), 0) >> k) & 1) != 0;
  };

  Value x = op.input(0);
  Ints added, cut, steps;
  Values starts, stops;
  std::vector<std::pair<int64_t, Value>> picks;
  int64_t left = x.rank();
  for (size_t k = 0; k < begins.size(); ++k) left -= has("ellipsis", k) || has("new_axis", k) ? 0 : 1;
  for (int64_t k = 0, axis = 0; k < std::ssize(begins); ++k) {
    if (has("ellipsis", k)) {
      axis += std::exchange(left, 0);
    } else if (has("new_axis", k)) {
      added.push_back(axis - std::ssize(picks) + std::ssize(added));
    } else if (has("shrink_axis", k)) {
      picks.emplace_back(axis++, has("begin", k) ? constant(Ints{strides[k] > 0 ? 0 : -1}) : begins[k]);
    } else if (has("begin", k) && has("end", k) && strides[k] == 1) {
      ++axis;
    } else {
      cut.push_back(axis++);
      const bool goes_up = steps.emplace_back(strides[k]) > 0;
      starts.push_back(has("begin", k) ? constant(Ints{goes_up ? 0 : -1}) : begins[k]);
      stops.push_back(has("end", k) ? constant(Ints{goes_up ? INT32_MAX : INT32_MIN})
                                    : (op.flag("offset", false) ? op.add(starts.back(), ends[k]) : ends[k]));
    }
  }
  if (!cut.empty()) x = op.emit("Slice", {x, list_of(op, starts), list_of(op, stops), constant(cut), constant(steps)});
  for (const auto& [axis, index] : picks | std::views::reverse) x = op.gather(x, op.reshape(index, {}), axis);
  return op.unsqueeze(x, added);
}

Value reversed(Lowering& op) {
  Value x = op.input(0);
  for (const int64_t axis : normalize_axes(known(op, 1).integers(), x.rank())) x = op.slice(x, axis, -1, INT32_MIN, -1);
  return x;
}

Value sequences_reversed(Lowering& op) {
  const int64_t batch = op.axis("batch_dim", op.input(0), 0), time = op.axis("seq_dim", op.input(0), 0);
  Ints order = normalize_axes({batch, time}, op.input(0).rank());
  for (const int64_t axis : iota(0, op.input(0).rank()))
    if (axis != batch && axis != time) order.push_back(axis);
  const Ints back = inverse_of(order);
  return op.transpose(op.emit("ReverseSequence", {op.transpose(op.input(0), order), index_list(op, 1)},
                              {{"batch_axis", 0}, {"time_axis", 1}}),
                      back);
}

Value shape_of(Lowering& op) {
  op.ignore({"output_type"});
  return op.cast(op.emit("Shape", {op.input(0)}), declared_dtype(op));
}

Value common_shape(Lowering& op) {
  const int64_t rank = std::max(ranked(op, 0, 1).dim(0).value(), ranked(op, 1, 1).dim(0).value());
  const auto lengthened = [&](const Value& shape) {
    return op.concat({op.full({rank - shape.dim(0)}, shape.dtype(), 1), shape}, 0);
  };
  const Value one = lengthened(op.input(0));
  return op.where(op.binary("Equal", one, 1.0), lengthened(op.input(1)), one);
}

Value zeros_like(Lowering& op) {
  return op.emit("ConstantOfShape", {op.emit("Shape", {op.input(0)})}, {{"value", Tensor(op.input(0).dtype(), {1})}});
}

}  // namespace

Rules layout() {
  const Rule unchanged = moving([](Lowering& op) { return op.input(0); });
  const Rule renamed = moving([](Lowering& op) { return op.emit("Identity", {op.input(0)}); });
  return {
      {"ASSIGN_VARIABLE", renamed},
      {"BROADCAST_ARGS", moving(common_shape)},
      {"BROADCAST_TO", moving([](Lowering& op) { return op.emit("Expand", {op.input(0), index_list(op, 1)}); })},
      {"CONCATENATION", moving(concatenated)},
      {"DENSIFY", unchanged},
      {"EXPAND_DIMS", moving(with_new_axis)},
      {"FILL",
       moving([](Lowering& op) { return op.emit("Expand", {op.reshape(op.input(1), {}), index_list(op, 0)}); })},
      {"MIRROR_PAD", moving(mirrored)},
      {"PACK", moving(packed)},
      {"PAD", moving(padded)},
      {"PADV2", moving(padded)},
      {"RANGE", moving([](Lowering& op) { return op.emit("Range", {op.input(0), op.input(1), op.input(2)}); })},
      {"RANK", moving([](Lowering& op) { return op.number(op.input(0).rank(), DType::int32); })},
      {"READ_VARIABLE", unchanged},
      {"RESHAPE", moving(reshaped)},
      {"REVERSE_SEQUENCE", moving(sequences_reversed)},
      {"REVERSE_V2", moving(reversed)},
      {"SHAPE", moving(shape_of)},
      {"SLICE", moving(sliced)},
      {"SPLIT", split_evenly},
      {"SPLIT_V", split_by_sizes},
      {"SQUEEZE", moving(squeezed)},
      {"STRIDED_SLICE", moving(strided)},
      {"TILE", moving([](Lowering& op) { return op.emit("Tile", {op.input(0), index_list(op, 1)}); })},
      {"TRANSPOSE", moving([](Lowering& op) {
         return op.transpose(op.input(0),
                             normalize_axes(known(op, 1, op.input(0).rank()).integers(), op.input(0).rank()));
       })},
      {"UNPACK", unpack},
      {"ZEROS_LIKE", moving(zeros_like)},
  };
}

}  // namespace nncv::tflite
