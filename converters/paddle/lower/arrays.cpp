// Tensor arrays, as sequences.
#include "converters/paddle/lower/blocks.h"
#include "converters/paddle/lower/families.h"
#include "graph/walk.h"

namespace nncv::paddle {
namespace {

// What an array is declared to hold is often only Python's default, so what is written to it counts first.
Value create_array(Lowering& op) {
  op.ignore({"dtype"});
  const Values declared = op.declared("Out");
  if (declared.size() != 1) fail(code::wrong_arity, "the op must have one output");
  Type type{declared[0].dtype()};
  for_each_node(op.graph(), [&](const Node& node) {
    if (node.op != "write_to_array" || !std::ranges::contains(concat(node.inputs, node.outputs), declared[0])) return;
    for (const Value& item : in_slot(node.inputs, node.input_slots, "X")) type = item.type();
  });
  if (!type.shape) return op.emit("SequenceEmpty", {}, {{"dtype", type.dtype}});
  // A sequence that once held an item knows the rank of its items.
  return op.emit("SequenceErase", {op.emit("SequenceConstruct", {placeholder(op, type)})});
}

Value index_of(Lowering& op) { return Argument{op, "I"}.scalar(DType::int64, 0); }

// An index below the length replaces an item, and the length itself appends one.
Value write(Lowering& op) {
  const Value array = op.input("Array"), index = index_of(op);
  const Value longer = op.emit("SequenceInsert", {array, op.input("X"), index});
  const Value count = op.emit("SequenceLength", {array});
  // The position is in range even where the branch is not taken, so that no check need know which is.
  const Body replaces = op.body("then_branch", [&](Emitter& inner, const Values&) {
    return Values{inner.emit("SequenceErase", {longer, inner.binary("Min", inner.add(index, 1.0), count)})};
  });
  const Body appends = op.body("else_branch", [&](Emitter&, const Values&) { return Values{longer}; });
  return op.emit_many(1, "If", {op.binary("Less", index, count)}, {}, {replaces, appends})[0];
}

Value read(Lowering& op) { return op.emit("SequenceAt", {op.input("X"), index_of(op)}); }
Value length(Lowering& op) { return op.reshape(op.emit("SequenceLength", {op.input("X")}), {1}); }

void pop(Lowering& op) {
  const Values operands = {op.input("X"), scalar(DType::int64, op.real("index", -1))};
  op.set_output("Array", op.emit("SequenceErase", operands));
  op.set_output("Out", op.emit("SequenceAt", operands));
}

Value joined(Lowering& op) {
  return op.emit("ConcatFromSequence", {op.input("X")},
                 {{"axis", op.integer("axis", 0)}, {"new_axis", op.flag("use_stack", false)}});
}

}  // namespace

Definitions arrays() {
  return {
      {"array_pop", "X -> Array Out", pop},
      {"create_array", "", result<create_array>},
      {"lod_array_length", "X", result<length>},
      {"read_from_array", "X I", result<read>},
      {"tensor_array_to_tensor", "X", result<joined>},
      {"write_to_array", "Array X I", result<write>},
  };
}

}  // namespace nncv::paddle
