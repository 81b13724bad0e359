// Ops that give the same elements another shape, or repeat them.
#include <ranges>

#include "converters/paddle/lower/families.h"
#include "converters/paddle/lower/runs.h"
#include "graph/base/tables.h"

namespace nncv::paddle {
namespace {

Value reshape(Lowering& op) {
  return op.emit("Reshape", {op.input("X"), Argument{op, "shape", {"ShapeTensor", "Shape"}}.list()});
}

Value flatten_range(Lowering& op) {
  const Value x = op.input("X");
  op.ignore({"start_axis", "stop_axis"});
  if (x.rank() == 0) return op.flattened(x);
  const int64_t start = op.axis("start_axis", x, 1), stop = op.axis("stop_axis", x, 1) + 1;
  const Dim folded = product(drop(first(x.shape(), stop), start));
  return op.reshape(x, concat(concat(first(x.shape(), start), {folded}), drop(x.shape(), stop)));
}

Value flatten(Lowering& op) { return op.emit("Flatten", {op.input("X")}, {{"axis", op.integer("axis", 1)}}); }

// Whether a value of the old graph is only squeezed, scaled or handed on until it leaves the model.
bool only_leaves(const Graph& graph, const Node& from) {
  static const Texts indifferent = {"assign", "fetch", "scale", "squeeze", "squeeze2"};
  ValueSet reached(from.outputs.begin(), from.outputs.end());
  for (const Node& node : graph.nodes | std::views::drop(&from - graph.nodes.data() + 1)) {
    const bool reads = std::ranges::any_of(node.inputs, [&](const Value& input) { return reached.contains(input); });
    if (!node.subgraphs.empty() || (reads && !std::ranges::contains(indifferent, node.op))) return false;
    if (reads) reached.insert(node.outputs.begin(), node.outputs.end());
  }
  return graph.name == "block0";
}

// The rank follows the sizes when the model runs: of the axes listed, those of size 1 go.
Value squeeze_when_run(Lowering& op, const Value& x, const Ints& axes) {
  const Value sizes = op.emit("Shape", {x}), rank = op.emit("Size", {sizes});
  const Value index = op.range(scalar(DType::int64, 0), rank);
  Value is_listed = scalar(DType::boolean, axes.empty() ? 1 : 0);
  for (const int64_t axis : axes)
    is_listed = op.emit(
        "Or", {is_listed, op.binary("Equal", index, axis < 0 ? op.add(rank, 1.0 * axis) : scalar(DType::int64, axis))});
  const Value keeps = op.emit("Not", {op.emit("And", {is_listed, op.binary("Equal", sizes, 1.0)})});
  return op.emit("Reshape", {x, op.emit("Compress", {sizes, keeps})}, {{"allowzero", true}});
}

// An axis goes only if its size is 1. Where that is open and later ops need a rank, the file's is followed.
Value squeeze(Lowering& op) {
  Value x = op.input("X");
  const Ints listed = Argument{op, "axes"}.integers();
  if (!x.has_shape()) return squeeze_when_run(op, x, listed);
  if (x.rank() == 0) return x;
  Ints certain, possible;
  for (const int64_t axis : listed.empty() ? iota(0, x.rank()) : normalize_axes(listed, x.rank())) {
    if (x.dim(axis) == 1) certain.push_back(axis);
    if (equal(x.dim(axis), 1) != Truth::no) possible.push_back(axis);
  }
  if (certain == possible) return op.squeeze(x, certain);
  if (only_leaves(op.graph(), op.node())) return squeeze_when_run(op, x, listed);
  const Values declared = op.declared("Out");
  const int64_t dropped = !declared.empty() && declared[0].has_shape() ? x.rank() - declared[0].rank() : -1;
  if (dropped == std::ssize(possible)) return op.squeeze(x, possible);
  fail(code::needs_shape, "which axes of {} are squeezed depends on their sizes; give the inputs' with --shape",
       x.shape());
}

// Each axis counts in the shape that those before it have made.
Value unsqueeze(Lowering& op) {
  const Value x = op.input("X");
  Ints is_new(x.rank(), 0), axes;
  for (const int64_t axis : Argument{op, "axes", {"AxesTensorList", "AxesTensor"}}.integers())
    is_new = inserted(is_new, normalize_axis(axis, std::ssize(is_new) + 1), 1);
  std::ranges::copy_if(iota(0, std::ssize(is_new)), std::back_inserter(axes),
                       [&](int64_t axis) { return is_new[axis] == 1; });
  return op.unsqueeze(x, axes);
}

// A -1 keeps the input's size, as a 1 does in core.
Value expand(Lowering& op) {
  const Value sizes = Argument{op, "shape", {"Shape", "expand_shapes_tensor"}}.list();
  return op.emit("Expand", {op.input("X"), op.emit("Abs", {sizes})});
}

Value expand_as(Lowering& op) {
  op.ignore({"target_shape"});
  const Value like = op.optional_input("Y");
  return op.emit("Expand", {op.input("X"),
                            like ? op.sizes(like.shape()) : op.emit("Abs", {constant(op.integers("target_shape"))})});
}

// The shorter of the shape and the counts gets leading 1s.
Value tiled(Lowering& op, const Value& x, const Value& counts) {
  const int64_t missing = x.rank() - counts.dim(0).value();
  const Value all = missing > 0 ? op.concat({constant(Ints(missing, 1)), counts}, 0) : counts;
  return op.emit("Tile", {op.unsqueeze(x, iota(0, -missing)), all});
}

Value tile(Lowering& op) {
  return tiled(op, op.input("X"), Argument{op, "repeat_times", {"RepeatTimes", "repeat_times_tensor"}}.list());
}
Value tile_v1(Lowering& op) {
  return tiled(op, op.input("X"), Argument{op, "expand_times", {"ExpandTimes", "expand_times_tensor"}}.list());
}

Value tile_as(Lowering& op) {
  const Value x = op.input("X");
  return tiled(op, x, op.div(op.sizes(op.input("target_tensor").shape()), op.sizes(x.shape())));
}

void meshgrid(Lowering& op) {
  const Values lines = mapped(op.inputs("X"), [&](const Value& line) { return op.flattened(line); });
  const Shape shape = mapped(lines, [](const Value& line) { return line.dim(0); });
  op.set_outputs("Out", mapped(iota(0, std::ssize(lines)), [&](int64_t axis) {
                   return op.expand(op.aligned(lines[axis], axis, std::ssize(lines)), shape);
                 }));
}

void broadcast_together(Lowering& op) {
  const Shape shape = common_shape(op, op.inputs("X"));
  op.set_outputs("Out", mapped(op.inputs("X"), [&](const Value& x) { return op.expand(x, shape); }));
}

Value repeat_interleave(Lowering& op) {
  op.ignore({"output_size"});
  const Value x = op.input("X");
  const int64_t axis = op.axis("dim", x, 0), count = op.integer("Repeats", 1);
  if (op.optional_input("RepeatsTensor")) {
    const Value counts = op.expand(Argument{op, "RepeatsTensor"}.list(), {x.dim(axis)});
    return op.gather(
        x, owners_of(op, op.range(scalar(DType::int64, 0), op.reduce("ReduceSum", counts, {0}, false)), counts), axis);
  }
  const Value repeated = op.expand(op.unsqueeze(x, {axis + 1}), inserted(x.shape(), axis + 1, count));
  return op.reshape(repeated, replaced(x.shape(), axis, x.dim(axis) * count));
}

}  // namespace

Definitions reshaping() {
  return {
      {"broadcast_tensors", "X", broadcast_together},
      {"expand", "X ExpandTimes expand_times_tensor", result<tile_v1>},
      {"expand_as", "X target_tensor", result<tile_as>},
      {"expand_as_v2", "X Y", result<expand_as>},
      {"expand_v2", "X Shape expand_shapes_tensor", result<expand>},
      {"flatten", "X", result<flatten>},
      {"flatten2", "X", result<flatten>},
      {"flatten_contiguous_range", "X", result<flatten_range>},
      {"meshgrid", "X", meshgrid},
      {"repeat_interleave", "X RepeatsTensor", result<repeat_interleave>},
      {"reshape", "X Shape ShapeTensor", result<reshape>},
      {"reshape2", "X Shape ShapeTensor", result<reshape>},
      {"shape", "Input",
       [](Lowering& op) { set_result(op, op.cast(op.emit("Shape", {op.input("Input")}), DType::int32)); }},
      {"shape64", "Input", [](Lowering& op) { set_result(op, op.emit("Shape", {op.input("Input")})); }},
      {"size", "Input", [](Lowering& op) { set_result(op, op.emit("Size", {op.input("Input")})); }},
      {"squeeze", "X", result<squeeze>},
      {"squeeze2", "X axes", result<squeeze>},
      {"tile", "X repeat_times RepeatTimes repeat_times_tensor", result<tile>},
      {"unsqueeze", "X AxesTensor AxesTensorList", result<unsqueeze>},
      {"unsqueeze2", "X axes AxesTensor AxesTensorList", result<unsqueeze>},
  };
}

}  // namespace nncv::paddle
