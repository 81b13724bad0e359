// Ops that reshape, repeat, join and cut tensors.
#include "converters/paddle/raise/raiser.h"
#include "passes/decompose/allowzero.h"

namespace nncv::paddle::rules {
namespace {

constexpr int64_t most_axes = 6;

void require_few_axes(const Raiser& op) { op.require(op.output().rank() <= most_axes, "of more than 6 axes"); }

/// A list that an op takes as an attribute where it is known, and else as a tensor.
struct List {
  explicit List(const Value& list)
      : tensor(list.known() == nullptr ? list : Value()),
        numbers(tensor ? Ints(list.dim(0).is_constant() ? list.extents()[0] : 0, -1) : list.known()->integers()) {}
  Value tensor;
  Ints numbers;
};

// Paddle Lite reads sizes as int32, whatever they are.
Value as_int32(Raiser& op, const Value& sizes) { return sizes ? op.cast(sizes, DType::int32) : sizes; }

Value reshape(Raiser& op) {
  const Value x = op.input(0), y = op.output();
  const bool keeps_count = x.has_shape() && y.has_shape() && product(x.shape()) == product(y.shape());
  if (const auto sizes = y.type().is_fixed() || keeps_count ? constant_target(x, y.shape()) : std::nullopt)
    return op.write("reshape2", {x}, {{"shape", *sizes}});
  if (op.flag("allowzero")) {
    Value plain = reshaped_without_allowzero(op, x, op.input(1));
    op.require(static_cast<bool>(plain), "to a size that may be 0");
    return plain;
  }
  const List sizes(op.input(1));
  return op.write("reshape2", {x, as_int32(op, sizes.tensor)}, {{"shape", sizes.tensor ? Ints{} : sizes.numbers}});
}

// Of the ops that change a shape, only `reshape2` takes every type.
bool is_narrow(const Value& x) { return bits_of(x.dtype()) < 32; }

Value flatten(Raiser& op) {
  const Value x = op.input(0);
  if (op.integer("axis") != 1 || x.rank() < 2 || is_narrow(x) || may_turn_out_empty(x))
    return op.flatten(x, op.integer("axis"));
  return op.write("flatten_contiguous_range", {x}, {{"start_axis", 1}, {"stop_axis", x.rank() - 1}});
}

// The op is written on a wider type if it has no kernel for the input's own.
Value with_axes(Raiser& op, const std::string& name, const Ints& axes) {
  if (axes.empty()) return op.input(0);
  const Value x = op.input(0);
  const DType dtype = is_narrow(x) && x.dtype() != DType::boolean ? DType::float32 : x.dtype();
  return op.cast(op.write(name, {op.cast(x, dtype)}, {{"axes", axes}}, {dtype, op.output().shape()}), x.dtype());
}

Value squeeze(Raiser& op) {
  const Value x = op.input(0);
  // Paddle Lite's optimizer crashes on a `squeeze2` that leaves few axes and is then reshaped.
  // Paddle 3 takes the 0s of a `reshape2` literally if the input is empty.
  const bool is_filled = op.output().rank() < 2 || !may_turn_out_empty(x);
  if (!op.input(1) || (is_filled && constant_target(x, op.output().shape()))) return op.reshape(x, op.output().shape());
  return with_axes(op, "squeeze2", normalize_axes(op.known(1).integers(), x.rank()));
}

Value unsqueeze(Raiser& op) {
  Ints axes = normalize_axes(op.known(1).integers(), op.output().rank());
  std::ranges::sort(axes);
  if (op.output().rank() > most_axes) return op.reshape(op.input(0), op.output().shape());
  return with_axes(op, "unsqueeze2", axes);
}

Value shape(Raiser& op) {
  const Value x = op.input(0);
  const Type type{DType::int32, Shape{x.has_shape() ? x.rank() : Dim::unknown()}};
  Value all = op.cast(op.write("shape", {x}, {}, type), DType::int64);
  if (op.integer("start") == 0 && !op.has("end")) return all;
  return op.slice(all, 0, op.integer("start"), op.integer("end", INT64_MAX));
}

// Core keeps the input's size for a 1, and Paddle for a -1.
Value expand(Raiser& op) {
  require_few_axes(op);
  const int64_t rank = op.output().rank(), given = product(op.input(1).extents());
  if (rank == 0) return op.input(0);
  // Paddle 3 mistakes the sizes of an empty input.
  if (const DType dtype = op.output().dtype(); may_turn_out_empty(op.input(0)))
    return op.mul(op.input(0),
                  op.emit("ConstantOfShape", {op.input(1)}, {{"value", Tensor::scalar(dtype, 1).reshaped({1})}}));
  const Value x = op.unsqueeze(op.input(0), iota(0, rank - op.input(0).rank()));
  const Value sizes = given == rank ? op.input(1) : op.concat({constant(Ints(rank - given, 1)), op.input(1)}, 0);
  const auto keeps = [&](int64_t axis) { return x.dim(axis) == op.output().dim(axis); };
  const auto is_plain = [&](int64_t axis) { return keeps(axis) || op.output().dim(axis).is_constant(); };
  if (std::ranges::all_of(iota(0, rank), is_plain)) {
    const Ints numbers =
        mapped(iota(0, rank), [&](int64_t axis) { return keeps(axis) ? -1 : op.output().dim(axis).value(); });
    op.require(!std::ranges::contains(numbers, 0), "to a size of 0");
    return op.write("expand_v2", {x}, {{"shape", numbers}});
  }
  const bool is_whole = sizes.elements() == op.output().shape() || product(x.shape()) == 1;
  const Value target = is_whole ? sizes : op.where(op.binary("Equal", sizes, 1.0), op.sizes(x.shape()), sizes);
  return op.write("expand_v2", {x, as_int32(op, target)}, {{"shape", Ints{}}});
}

Value constant_of_shape(Raiser& op) {
  const Tensor element = op.has("value") ? op.tensor("value").reshaped({}) : Tensor::scalar(DType::float32, 0);
  const Value y = op.output();
  const bool is_exact = is_float(y.dtype()) || Tensor::scalar(y.dtype(), element.real()) == element;
  if (y.type().is_fixed() && is_exact) {
    Value result("", y.type());
    op.write(filling_node(result, element.real()));
    return result;
  }
  if (!y.has_shape() || !product(y.shape()).may_be_zero()) return op.emit("Expand", {constant(element), op.input(0)});
  // Paddle expands to no size of 0, but it slices to one.
  const Value filled = op.emit("Expand", {constant(element), op.binary("Max", op.input(0), 1.0)});
  return op.emit("Slice", {filled, constant(Ints(y.rank(), 0)), op.input(0)});
}

Value tile(Raiser& op) {
  require_few_axes(op);
  const List counts(op.input(1));
  op.require(!std::ranges::contains(counts.numbers, 0), "with a count of 0");
  if (counts.numbers.empty()) return op.input(0);
  return op.write("tile", {op.input(0), as_int32(op, counts.tensor)}, {{"repeat_times", counts.numbers}});
}

Value transpose(Raiser& op) { return op.write("transpose2", {op.input(0)}, {{"axis", op.integers("perm")}}); }

Value concatenate(Raiser& op) {
  Values parts = op.node().inputs;
  std::erase_if(parts, [&](const Value& part) { return part.has_shape() && part.dim(op.integer("axis")) == 0; });
  return parts.empty() ? op.input(0) : op.write("concat", {parts}, {{"axis", op.integer("axis")}});
}

Values split(Raiser& op) {
  const int64_t axis = op.integer("axis");
  Values parts = op.results();
  const Ints sections = mapped(parts, [&](const Value& part) { return part.dim(axis).value(); });
  op.require(!std::ranges::contains(sections, 0), "into empty parts");
  op.write(make_node("split", {op.input(0)}, {parts}, {{"sections", sections}, {"axis", axis}, {"num", 0}}));
  return parts;
}

// Paddle 2 and 3 step backward differently, so such axes are flipped, where position i becomes -1 - i.
Value slice(Raiser& op) {
  require_few_axes(op);
  Value x = op.input(0);
  const int64_t count = product(op.input(1).extents());
  const Ints axes = op.input(3) ? normalize_axes(op.known(3).integers(), x.rank()) : iota(0, count);
  const Ints steps = op.input(4) ? op.known(4).integers() : Ints(count, 1);
  Ints flipped;
  for (int64_t k = 0; k < count; ++k)
    if (steps[k] < 0) flipped.push_back(axes[k]);
  if (!flipped.empty()) x = op.write("flip", {x}, {{"axis", flipped}}, x.type());
  const auto bounds = [&](int64_t k) {
    const Value given = op.cast(op.input(k), DType::int64);
    if (flipped.empty()) return List(given);
    return List(op.where(op.binary("Less", constant(steps), 0.0), op.sub(-1.0, given), given));
  };
  const List starts = bounds(1), ends = bounds(2);
  const Ints strides = mapped(steps, [](int64_t step) { return std::abs(std::max<int64_t>(step, -INT32_MAX)); });
  if (all_equal(strides, 1) && x.shape() == op.output().shape()) return x;

  Settings settings = {{"axes", axes},
                       {"starts", starts.numbers},
                       {"ends", ends.numbers},
                       {"infer_flags", Ints(count, starts.tensor || ends.tensor ? -1 : 1)},
                       {"decrease_axis", Ints{}}};
  if (!all_equal(strides, 1)) settings.emplace_back("strides", strides);
  return op.write(all_equal(strides, 1) ? "slice" : "strided_slice", {x, starts.tensor, ends.tensor}, settings);
}

Value range(Raiser& op) {
  const auto operand = [&](int64_t k) { return op.reshape(op.input(k), {1}); };
  const Value start = operand(0), step = operand(2);
  Value end = operand(1);
  // Paddle 2 fails on an end that lies behind the start.
  const auto ends = op.input(1).elements();
  const bool counts_up = op.input(0).elements() == Shape{0} && op.input(2).elements() == Shape{1};
  if (!counts_up || !ends || (*ends)[0].bounds().low < 0)
    end = counts_up
              ? op.binary("Max", start, end)
              : op.where(op.binary("Xor", op.binary("Less", end, start), op.binary("Less", step, 0.0)), start, end);
  return op.write("range", {start, end, step}, {{"dtype", op.output().dtype()}});
}

Value depth_to_space(Raiser& op) {
  op.require(op.text("mode") == "CRD" && is_float(op.output().dtype()), "in this mode");
  return op.write("pixel_shuffle", {op.input(0)},
                  {{"upscale_factor", op.integer("blocksize")}, {"data_format", "NCHW"}});
}

}  // namespace

RaiserRules layout() {
  return {
      {"Concat", concatenate},
      {"ConstantOfShape", constant_of_shape},
      {"DepthToSpace", depth_to_space},
      {"Expand", expand},
      {"Flatten", flatten},
      {"Range", range},
      {"Reshape", reshape},
      {"Shape", shape},
      {"Size", [](Raiser& op) { return op.write("size", {op.input(0)}); }},
      {"Slice", slice},
      {"Split", split},
      {"Squeeze", squeeze},
      {"Tile", tile},
      {"Transpose", transpose},
      {"Unsqueeze", unsqueeze},
  };
}

}  // namespace nncv::paddle::rules
