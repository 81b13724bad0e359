// Ops that read or write elements at positions which a tensor gives.
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

// A column of indices counts as a list.
Value gather_rows(Lowering& op) {
  op.ignore({"overwrite"});
  const Value indices = op.input("Index");
  return op.gather(op.input("X"), indices.rank() == 2 ? op.squeeze(indices, {1}) : indices,
                   Argument{op, "axis", {"Axis"}}.integer(0));
}

Value gather_nd(Lowering& op) { return op.emit("GatherND", {op.input("X"), op.cast(op.input("Index"), DType::int64)}); }
Value index_select(Lowering& op) { return op.gather(op.input("X"), op.input("Index"), op.integer("dim", 0)); }
Value index_sample(Lowering& op) { return op.gather_elements(op.input("X"), op.input("Index"), 1); }
Value take_along_axis(Lowering& op) {
  return op.gather_elements(op.input("Input"), op.input("Index"), op.integer("Axis"));
}

// The first version's ids end in an axis of 1. The row of the padding id reads as zeros.
Value embedding(Lowering& op) {
  op.ignore({"entry", "entry_config", "epmap", "grad_inplace", "height_sections", "is_distributed", "is_sparse",
             "remote_prefetch", "slot", "table_class", "table_names", "trainer_id"});
  const Value ids = op.node().op == "lookup_table" ? op.squeeze(op.input("Ids"), {-1}) : op.input("Ids");
  const Value rows = op.gather(op.input("W"), ids, 0);
  const int64_t padding = op.integer("padding_idx", -1);
  return padding == -1 ? rows : op.where(op.unsqueeze(op.binary("Equal", ids, 1.0 * padding), {-1}), 0.0, rows);
}

Value scattered(Lowering& op, const Value& x, const Value& indices, const Value& updates, const char* reduction) {
  return op.emit("ScatterND", {x, op.cast(indices, DType::int64), updates}, {{"reduction", reduction}});
}

// Without `overwrite`, a row becomes the sum of its updates.
Value scatter(Lowering& op) {
  const Value x = op.input("X"), rows = op.unsqueeze(op.flattened(op.input("Ids")), {1});
  const Value updates = op.input("Ids").rank() == 0 ? op.unsqueeze(op.input("Updates"), {0}) : op.input("Updates");
  if (op.flag("overwrite", true)) return scattered(op, x, rows, updates, "none");
  return scattered(op, scattered(op, x, rows, op.full(updates.shape(), x.dtype(), 0), "none"), rows, updates, "add");
}

Value scatter_nd_add(Lowering& op) {
  return scattered(op, op.input("X"), op.input("Index"), op.input("Updates"), "add");
}

Value index_add(Lowering& op) {
  const int64_t axis = op.axis("axis", op.input("X"), 0);
  const Value sums = scattered(op, op.move_axis(op.input("X"), axis, 0), op.unsqueeze(op.input("Index"), {1}),
                               op.move_axis(op.input("AddValue"), axis, 0), "add");
  return op.move_axis(sums, 0, axis);
}

Value positions_of(Lowering& op, const Value& mask) { return op.transpose(op.emit("NonZero", {mask}), {1, 0}); }

Value index_put(Lowering& op) {
  const Value x = op.input("x");
  const Values indices = op.inputs("indices");
  Value tuples;
  if (indices.size() == 1 && indices[0].dtype() == DType::boolean) {
    tuples = positions_of(op, indices[0]);
  } else {
    if (std::ranges::contains(indices, DType::boolean, &Value::dtype))
      fail(code::unsupported, "a mask beside other indices is not supported");
    const Shape shape = common_shape(op, indices);
    tuples = op.stack(
        mapped(indices, [&](const Value& index) { return op.expand(op.cast(index, DType::int64), shape); }), -1);
  }
  const Shape shape = concat(first(tuples.shape(), tuples.rank() - 1), drop(x.shape(), tuples.dim(-1).value()));
  return scattered(op, x, tuples, op.expand(op.input("value"), shape), op.flag("accumulate", false) ? "add" : "none");
}

Value put_along_axis(Lowering& op) {
  static const std::map<std::string, std::string> reductions = {{"assign", "none"},  {"add", "add"},  {"mul", "mul"},
                                                                {"multiply", "mul"}, {"amax", "max"}, {"amin", "min"}};
  const std::string reduction = op.text("Reduce", "assign");
  if (!reductions.contains(reduction) || (!op.flag("Include_self", true) && reduction != "assign"))
    fail(code::unsupported, "the reduction \"{}\" is not supported in this form", reduction);
  const Value indices = op.input("Index");
  return op.emit("ScatterElements", {op.input("Input"), indices, op.expand(op.input("Value"), indices.shape())},
                 {{"axis", op.integer("Axis")}, {"reduction", reductions.at(reduction)}});
}

Value masked_select(Lowering& op) {
  const Shape shape = common_shape(op, {op.input("X"), op.input("Mask")});
  return op.emit("Compress", {op.expand(op.input("X"), shape), op.flattened(op.expand(op.input("Mask"), shape))});
}

}  // namespace

Definitions indexing() {
  return {
      {"gather", "X Index Axis", result<gather_rows>},
      {"gather_nd", "X Index", result<gather_nd>},
      {"index_add", "X Index AddValue", result<index_add>},
      {"index_put", "x indices value -> out", result<index_put>},
      {"index_sample", "X Index", result<index_sample>},
      {"index_select", "X Index", result<index_select>},
      {"lookup_table", "Ids W", result<embedding>},
      {"lookup_table_v2", "Ids W", result<embedding>},
      {"masked_select", "X Mask -> Y", result<masked_select>},
      {"put_along_axis", "Input Index Value -> Result", result<put_along_axis>},
      {"scatter", "X Ids Updates", result<scatter>},
      {"scatter_nd_add", "X Index Updates", result<scatter_nd_add>},
      {"take_along_axis", "Input Index -> Result", result<take_along_axis>},
      {"where_index", "Condition", [](Lowering& op) { set_result(op, positions_of(op, op.input("Condition"))); }},
  };
}

}  // namespace nncv::paddle
