// Ops that make a blob from nothing, or run other nets.
#include "converters/caffe2/lower/families.h"
#include "formats/caffe2/caffe2.h"

namespace nncv::caffe2 {
namespace {

Value sizes_of_fill(Lowering& op) {
  const Ints extra = op.integers("extra_shape", {});
  const bool is_listed = op.flag("input_as_shape", false);
  const Value x = op.optional_input(0);
  if (!x) return constant(op.integers("shape", {}));
  const Value sizes = is_listed ? op.cast(x, DType::int64) : op.emit("Shape", {x});
  return extra.empty() ? sizes : op.concat({sizes, constant(extra)}, 0);
}

// With no `dtype`, a whole number as the value makes the tensor int64.
Value fill(Lowering& op) {
  const bool is_whole = op.has("value") && std::holds_alternative<int64_t>(op.at("value").content);
  DType dtype = is_whole ? DType::int64 : DType::float32;
  if (op.has("dtype")) dtype = element_type_numbered(op.integer("dtype"));
  if (dtype == DType::string) fail(code::unsupported, "filling with a string is not supported");
  const Tensor value =
      is_whole ? Tensor::of(dtype, {1}, op.integers("value")) : Tensor::of(dtype, {1}, Reals{op.real("value", 0)});
  return op.emit("ConstantOfShape", {sizes_of_fill(op)}, {{"value", value}});
}

// The inputs after the condition only tell what the nets read.
void branch(Lowering& op) {
  const Node& node = op.node();
  if (mapped(node.subgraphs, &Subgraph::name) != Texts{"then_net", "else_net"} &&
      mapped(node.subgraphs, &Subgraph::name) != Texts{"else_net", "then_net"})
    fail(code::bad_attribute, "it needs a then_net, and at most an else_net beside it");
  if (op.output_count() == 0) return;
  const Bodies bodies = {op.body("then_branch", node.subgraph("then_net")),
                         op.body("else_branch", node.subgraph("else_net"))};
  op.set_outputs(op.emit_many(op.output_count(), "If", {op.input(0)}, {}, bodies));
}

}  // namespace

Rules workspace() { return {{"ConstantFill", result(1, fill)}, {"If", branch}}; }

}  // namespace nncv::caffe2
