// A row has an item's sizes, then its elements, and then zeros up to the longest row. The first row holds no item, so
// that the matrix is never empty.
#include "passes/sequences.h"

#include "graph/base/tables.h"
#include "graph/walk.h"
#include "passes/fold_constants.h"

namespace nncv {
namespace {

class Rows {
 public:
  explicit Rows(Lowering& op) : op_(op) {}

  Value none() {
    return constant(Tensor(is_float(op_.node().outputs[0].dtype()) ? DType::float64 : DType::int64, {1, 1}));
  }

  Value constructed() {
    return std::ranges::fold_left(op_.inputs(), none(),
                                  [&](const Value& matrix, const Value& item) { return appended(matrix, item); });
  }

  Value inserted() {
    const Value matrix = op_.input(0);
    Value longer = appended(matrix, op_.input(1));
    if (!op_.optional_input(2)) return longer;
    const Value at = row_at(matrix, op_.input(2)), rows = numbers_below(height(longer));
    const Value others = op_.sub(rows, op_.cast(op_.binary("Greater", rows, at), DType::int64));
    return op_.gather(longer, op_.where(op_.binary("Equal", rows, at), height(matrix), others), 0);
  }

  Value erased() {
    const Value matrix = op_.input(0), rows = numbers_below(length());
    const Value at = op_.optional_input(1) ? row_at(matrix, op_.input(1)) : length();
    return op_.gather(matrix, op_.add(rows, op_.cast(op_.binary("GreaterOrEqual", rows, at), DType::int64)), 0);
  }

  Value length() { return op_.sub(height(op_.input(0)), 1.0); }

  Value item() {
    const Value row = op_.gather(op_.input(0), row_at(op_.input(0), op_.input(1)), 0), sizes = sizes_in(row);
    return as_result(elements_in(row, sizes), sizes);
  }

  Value joined() {
    const Value items = op_.slice(op_.input(0), 0, 1, INT64_MAX), sizes = sizes_in(op_.pick(items, 0, 0));
    const Value count = op_.unsqueeze(length(), {0});
    const int64_t axis = normalize_axis(op_.integer("axis"), op_.node().outputs[0].rank());
    const bool stacks = op_.flag("new_axis");
    if (!stacks && item_shape()[axis].depends_on_data()) return joined_unevenly(items, sizes, axis);
    Value stack = op_.move_axis(as_result(elements_in(items, sizes), op_.concat({count, sizes}, 0)), 0, axis);
    if (stacks) return stack;
    const Value along = op_.mul(op_.slice(sizes, 0, axis, axis + 1), count);
    return as_result(stack,
                     op_.concat({op_.slice(sizes, 0, 0, axis), along, op_.slice(sizes, 0, axis + 1, INT64_MAX)}, 0));
  }

 private:
  Value size_of(const Value& matrix, int64_t axis) { return op_.pick(op_.emit("Shape", {matrix}), 0, axis); }
  Value height(const Value& matrix) { return size_of(matrix, 0); }
  Value numbers_below(const Value& end) { return op_.range(op_.number(0), end); }
  [[nodiscard]] const Shape& item_shape() const { return op_.node().inputs[0].shape(); }
  [[nodiscard]] int64_t rank() const { return std::ssize(item_shape()); }

  Value row_at(const Value& matrix, const Value& position) {
    const Value at = op_.reshape(op_.cast(position, DType::int64), {});
    return op_.add(at, op_.where(op_.binary("Less", at, 0.0), height(matrix), 1.0));
  }

  Value appended(const Value& matrix, const Value& item) {
    const Values parts = {op_.emit("Shape", {item}), op_.emit("Reshape", {item, constant(Ints{-1})})};
    const Value row = op_.unsqueeze(
        op_.concat(mapped(parts, [&](const Value& part) { return op_.cast(part, matrix.dtype()); }), 0), {0});
    const Value width = op_.binary("Max", size_of(matrix, 1), size_of(row, 1));
    const auto padded = [&](const Value& rows) {
      const Value margin = op_.unsqueeze(op_.sub(width, size_of(rows, 1)), {0});
      const Value zeros = op_.emit("ConstantOfShape", {op_.concat({op_.unsqueeze(height(rows), {0}), margin}, 0)},
                                   {{"value", Tensor(rows.dtype(), {1})}});
      return op_.concat({rows, zeros}, 1);
    };
    const Value above = padded(matrix);
    return op_.concat({above, padded(row)}, 0);
  }

  // The sizes that are the same in all items stay known.
  Value sizes_in(const Value& row) {
    if (rank() == 0) return constant(Ints{});
    return op_.concat(mapped(iota(0, rank()),
                             [&](int64_t axis) {
                               const Dim& size = item_shape()[axis];
                               return size.depends_on_data()
                                          ? op_.cast(op_.gather(row, constant(Ints{axis}), 0), DType::int64)
                                          : op_.sizes({size});
                             }),
                      0);
  }

  Value elements_in(const Value& rows, const Value& sizes) {
    const Value count = rank() == 0 ? constant(Ints{1}) : op_.reduce("ReduceProd", sizes, {0}, true);
    return op_.emit("Slice",
                    {rows, constant(Ints{rank()}), op_.add(count, static_cast<double>(rank())), constant(Ints{-1})});
  }

  Value as_result(const Value& elements, const Value& sizes) {
    return op_.emit("Reshape", {op_.cast(elements, op_.node().outputs[0].dtype()), sizes}, {{"allowzero", true}});
  }

  Value joined_unevenly(const Value& items, const Value& sizes, int64_t axis) {
    if (axis != 0) fail(code::unsupported, "joining items of different sizes along axis {} is not supported", axis);
    const Value all_sizes = op_.cast(op_.slice(items, 1, 0, rank()), DType::int64),
                elements = op_.slice(items, 1, rank(), INT64_MAX);
    const Value is_used =
        op_.binary("Less", numbers_below(size_of(elements, 1)), op_.reduce("ReduceProd", all_sizes, {1}, true));
    const Value total = op_.reduce("ReduceSum", op_.gather(all_sizes, constant(Ints{0}), 1), {0}, false);
    return as_result(op_.emit("Compress", {elements, op_.flattened(is_used)}),
                     op_.concat({total, op_.slice(sizes, 0, 1, INT64_MAX)}, 0));
  }

  Lowering& op_;
};

}  // namespace

Graph with_sequences_as_matrices(const Graph& graph) {
  static const HashMap<std::string, Value (Rows::*)()> spellings = {
      {"ConcatFromSequence", &Rows::joined},     {"SequenceAt", &Rows::item},
      {"SequenceConstruct", &Rows::constructed}, {"SequenceEmpty", &Rows::none},
      {"SequenceErase", &Rows::erased},          {"SequenceInsert", &Rows::inserted},
      {"SequenceLength", &Rows::length},
  };
  bool has_any = false, has_others = false;
  for_each_node(graph, [&](const Node& node) {
    has_any |= spellings.contains(node.op);
    has_others |=
        !spellings.contains(node.op) && node.subgraphs.empty() && node.op != "Identity" &&
        std::ranges::any_of(node.outputs, [](const Value& output) { return output && !output.type().is_tensor(); });
  });
  if (!has_any || has_others) return graph;
  return rewrite(graph, [](Lowering& op) {
    const auto spelling = spellings.find(op.node().op);
    if (spelling == spellings.end()) return op.copy();
    op.ignore({"dtype"});
    op.set_output(0, (Rows(op).*spelling->second)());
  });
}

}  // namespace nncv
