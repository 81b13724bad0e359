// Ops that read or write a regular part of a tensor.
#include <ranges>

#include "converters/paddle/lower/families.h"
#include "converters/paddle/lower/from_pir.h"

namespace nncv::paddle {
namespace {

/// The part of a tensor that an op's starts, ends and steps select.
struct Region {
  Value starts, ends;
  Ints axes;
  Value steps;

  Region(Lowering& op, const Argument& step)
      : starts(Argument{op, "starts", {"StartsTensor", "StartsTensorList"}}.list()),
        ends(Argument{op, "ends", {"EndsTensor", "EndsTensorList"}}.list()),
        axes(op.integers("axes")),
        steps(step.list()) {
    op.ignore({"infer_flags"});
  }

  // Before Paddle 3, stepping back to -1 took in the first element. In a strided_slice no other end did.
  [[nodiscard]] Value modern_ends(Lowering& op, const Value& x) const {
    const auto is_forward = [](int64_t step) { return step > 0; };
    if (op.version() >= paddle_3 || !steps ||
        (steps.known() != nullptr && std::ranges::all_of(steps.known()->integers(), is_forward)))
      return ends;
    Value backward = ends;
    if (op.node().op == "strided_slice") {
      const Value sizes = op.sizes(picked(x.shape(), normalize_axes(axes, x.rank())));
      backward = op.where(op.binary("Less", ends, 0.0), op.binary("Max", op.add(ends, sizes), 0.0), ends);
    }
    backward = op.where(op.binary("Equal", ends, -1.0), 1.0 * INT32_MIN, backward);
    return op.where(op.binary("Less", steps, 0.0), backward, ends);
  }

  [[nodiscard]] Value of(Lowering& op, const Value& x) const {
    return axes.empty() ? x : op.emit("Slice", {x, starts, modern_ends(op, x), constant(axes), steps});
  }
};

// Python's x[i] is stored as x[i:i+1] with the axis dropped, and x[-1] as x[-1:0], so one element is picked by its
// start.
Value slice(Lowering& op) {
  Value x = op.input("Input");
  Region region(op, {op, "strides", {"StridesTensor", "StridesTensorList"}});
  const Ints dropped = op.integers("decrease_axis", {});
  if (x.type().container == Container::sequence && dropped.size() == 1)
    return op.emit("SequenceAt", {x, only_element(op, region.starts)});
  if (dropped.empty()) return region.of(op, x);

  const Ints axes = normalize_axes(region.axes, x.rank()), picked_axes = normalize_axes(dropped, x.rank());
  Ints others;
  std::ranges::copy_if(iota(0, std::ssize(axes)), std::back_inserter(others),
                       [&](int64_t k) { return !std::ranges::contains(picked_axes, axes[k]); });
  const Value starts = region.starts;
  for (Value* list : {&region.starts, &region.ends, &region.steps})
    if (*list) *list = op.gather(*list, constant(others), 0);
  region.axes = picked(axes, others);
  x = region.of(op, x);
  for (int64_t axis = x.rank() - 1; axis >= 0; --axis)
    if (std::ranges::contains(picked_axes, axis))
      x = op.gather(x, op.pick(starts, 0, std::ranges::find(axes, axis) - axes.begin()), axis);
  return x;
}

// A size of -1 takes all that is left.
Value crop(Lowering& op) {
  const Value x = op.input("X"), sizes = Argument{op, "shape", {"ShapeTensor", "Shape"}}.list();
  const Value offsets = Argument{op, "offsets", {"OffsetsTensor", "Offsets"}}.list();
  return op.emit("Slice",
                 {x, offsets, op.where(op.binary("Less", sizes, 0.0), op.sizes(x.shape()), op.add(offsets, sizes))});
}

// Slicing the elements' positions shows where the values go.
Value set_value(Lowering& op) {
  op.ignore({"dtype", "shape", "values", "bool_values", "fp16_values", "fp32_values", "fp64_values", "int32_values",
             "int64_values"});
  const Value x = op.input("Input"), given = op.optional_input("ValueTensor");
  Region region(op, {op, "steps", {"StepsTensorList"}});
  const Ints dropped = op.integers("decrease_axes", {});
  for (const auto& [k, axis] : std::views::enumerate(region.axes)) {
    if (!std::ranges::contains(dropped, axis)) continue;
    const Value is_this = op.binary("Equal", op.range(std::ssize(region.axes)), 1.0 * k);
    const Value is_last = op.emit("And", {is_this, op.binary("Equal", region.starts, -1.0)});
    region.ends = op.where(is_last, op.sizes({x.dim(axis)}), region.ends);
  }
  Value positions = op.squeeze(region.of(op, op.reshape(op.range(product(x.shape())), x.shape())), dropped);
  positions = op.unsqueeze(positions, op.integers("none_axes", {}));
  const Value values = op.expand(given ? op.cast(given, x.dtype()) : stored_values(op, x.dtype()), positions.shape());
  return op.reshape(op.emit("ScatterElements", {op.flattened(x), op.flattened(positions), op.flattened(values)}),
                    x.shape());
}

Value diagonal_of(Lowering& op, const Value& x, int64_t row_axis, int64_t column_axis) {
  const Dim offset = op.integer("offset", 0);
  const Dim &rows = x.dim(row_axis), &columns = x.dim(column_axis);
  Ints order = iota(0, x.rank());
  std::erase_if(order, [&](int64_t axis) { return axis == row_axis || axis == column_axis; });
  const Shape flat = concat(picked(x.shape(), order), {rows * columns});
  const Dim top = max(-offset, 0), left = max(offset, 0), count = max(min(rows - top, columns - left), 0);
  const Value positions = op.add(op.mul(op.range(count), op.sizes({columns + 1})), op.sizes({(top * columns) + left}));
  return op.gather(op.reshape(op.transpose(x, concat(order, {row_axis, column_axis})), flat), positions, -1);
}

Value diagonal(Lowering& op) {
  const Value x = op.input("Input");
  return diagonal_of(op, x, op.axis("axis1", x, 0), op.axis("axis2", x, 1));
}

Value trace(Lowering& op) { return op.reduce("ReduceSum", diagonal(op), {-1}, false); }

// The last axis becomes a diagonal of the last two.
Value on_diagonal(Lowering& op, const Value& x, double filling) {
  const Dim offset = op.integer("offset", 0);
  const Value column = op.emit("Pad", {x, op.sizes({max(-offset, 0), max(offset, 0)}), {}, constant(Ints{-1})});
  const Value index = op.range(column.dim(-1));
  const Value is_diagonal = op.binary("Equal", op.sub(index, op.unsqueeze(index, {1})), 1.0 * offset.value());
  return op.where(is_diagonal, op.unsqueeze(column, {-1}), filling);
}

// A matrix gives its diagonal, and a list becomes one.
Value diag(Lowering& op) {
  const Value x = op.input("X");
  const double filling = op.real("padding_value", 0);
  return x.rank() == 2 ? diagonal_of(op, x, 0, 1) : on_diagonal(op, op.flattened(x), filling);
}

Value diag_embed(Lowering& op) {
  const Value y = on_diagonal(op, op.input("Input"), 0);
  const int64_t rows = op.axis("dim1", y, -2), columns = op.axis("dim2", y, -1), rank = y.rank();
  if (rows == columns) fail(code::bad_attribute, "dim1 and dim2 are the same axis");
  const Ints with_rows = inserted(iota(0, rank - 2), rows < columns ? rows : rows - 1, rank - 2);
  return op.transpose(y, inserted(with_rows, columns, rank - 1));
}

}  // namespace

Definitions slicing() {
  return {
      {"crop_tensor", "X Shape Offsets ShapeTensor OffsetsTensor", result<crop>},
      {"diag_embed", "Input", result<diag_embed>},
      {"diag_v2", "X", result<diag>},
      {"diagonal", "Input", result<diagonal>},
      {"set_value", "Input StartsTensorList EndsTensorList StepsTensorList ValueTensor", result<set_value>},
      {"set_value_with_tensor", "Input ValueTensor starts ends steps", result<set_value>},
      {"slice", "Input StartsTensor EndsTensor StartsTensorList EndsTensorList", result<slice>},
      {"strided_slice", "Input StartsTensor EndsTensor StridesTensor StartsTensorList EndsTensorList StridesTensorList",
       result<slice>},
      {"trace", "Input", result<trace>},
  };
}

}  // namespace nncv::paddle
