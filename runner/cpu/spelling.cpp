#include "runner/cpu/spelling.h"

#include <ranges>

#include "runner/channels.h"
#include "runner/cpu/compiler.h"
#include "runner/cpu/quantized.h"
#include "runner/reference/reference.h"

namespace nncv::cpu {
namespace {

Value normalized(Spelling& op, const Value& y, int64_t first_axis) {
  const Value mean_square = op.reduce("ReduceMean", op.mul(y, y), iota(first_axis, y.rank()), true);
  return op.div(y, op.emit("Sqrt", {op.add(mean_square, op.real("epsilon"))}));
}

Value standardized(Spelling& op, const Value& y, int64_t first_axis) {
  return normalized(op, op.sub(y, op.reduce("ReduceMean", y, iota(first_axis, y.rank()), true)), first_axis);
}

// Each gives the node's result, or nothing to leave the node alone.

Value gemm(Spelling& op) {
  const auto operand = [&](int64_t k, std::string_view flag) {
    return op.flag(flag) ? op.transpose(op.node.inputs[k], {1, 0}) : op.node.inputs[k];
  };
  const auto scaled = [&](const Value& y, std::string_view factor) {
    return op.real(factor) == 1 ? y : op.mul(y, op.real(factor));
  };
  const Value y = scaled(op.matmul(operand(0, "transA"), operand(1, "transB")), "alpha"), bias = op.node.input(2);
  return bias && op.real("beta") != 0 ? op.add(y, scaled(bias, "beta")) : y;
}

Value product_with_vector(Spelling& op) {
  const Value &a = op.x, &b = op.node.inputs[1];
  if (b.rank() > 1) return {};
  return op.reshape(op.matmul(a, op.unsqueeze(b, {1})), op.node.outputs[0].shape());
}

// The mean is taken off first, since it may be far larger than the deviation.
Value batch_normalization(Spelling& op) {
  const Values& inputs = op.node.inputs;
  if (op.flag("training_mode") || op.x.rank() < 2 || !std::ranges::all_of(drop(inputs, 1), &Value::is_weight))
    return {};
  const Value centred = op.sub(op.x, op.per_channel(inputs[3]));
  const Value scale =
      op.per_channel(constant(Tensor::of(DType::float32, inputs[1].extents(), normalizing_scales(op.node))));
  return op.add(op.mul(centred, scale), op.per_channel(inputs[2]));
}

Value instance_normalization(Spelling& op) {
  return op.add(op.mul(standardized(op, op.x, 2), op.per_channel(op.node.inputs[1])),
                op.per_channel(op.node.inputs[2]));
}

Value group_normalization(Spelling& op) {
  const Shape& shape = op.x.shape();
  const int64_t groups = op.integer("num_groups");
  const Value grouped = op.reshape(op.x, concat({shape[0], groups, shape[1].value() / groups}, drop(shape, 2)));
  const Value y = op.reshape(standardized(op, grouped, 2), shape);
  return op.add(op.mul(y, op.per_channel(op.node.inputs[1])), op.per_channel(op.node.inputs[2]));
}

Value layer_normalization(Spelling& op) {
  const Value y = op.mul(standardized(op, op.x, op.integer("axis")), op.node.inputs[1]);
  return op.node.input(2) ? op.add(y, op.node.inputs[2]) : y;
}

Value rms_normalization(Spelling& op) { return op.mul(normalized(op, op.x, op.integer("axis")), op.node.inputs[1]); }

Value depth_to_space(Spelling& op) {
  const Shape &x = op.x.shape(), &y = op.node.outputs[0].shape();
  const Dim block = op.integer("blocksize");
  const Value moved = op.text("mode") == "DCR"
                          ? op.transpose(op.reshape(op.x, {x[0], block, block, y[1], x[2], x[3]}), {0, 3, 4, 1, 5, 2})
                          : op.transpose(op.reshape(op.x, {x[0], y[1], block, block, x[2], x[3]}), {0, 1, 4, 2, 5, 3});
  return op.reshape(moved, y);
}

const std::map<std::string_view, Value (*)(Spelling&)> spellings = {
    {"BatchNormalization", batch_normalization},
    {"DepthToSpace", depth_to_space},
    {"Gemm", gemm},
    {"GroupNormalization", group_normalization},
    {"InstanceNormalization", instance_normalization},
    {"LayerNormalization", layer_normalization},
    {"MatMul", product_with_vector},
    {"RMSNormalization", rms_normalization},
};

std::vector<Node> finer_parts(const Node& node) {
  const auto spelling = spellings.find(node.op);
  const auto is_plain = [](const Value& value) { return value.dtype() == DType::float32; };
  if (spelling == spellings.end() || node.outputs.size() > 1 || !std::ranges::all_of(node.reads(), is_plain)) return {};
  return parts_of(node, [&](Spelling& op) { return Values{spelling->second(op)}; });
}

bool computes_on_floats(const std::string& op) {
  const auto found = kernels().find(op);
  return spellings.contains(op) || (found != kernels().end() && !found->second[0].takes_any_type);
}

/// A float16 node computes in float32, and its results are rounded as its own would be.
std::vector<Node> widened(const Node& node) {
  const auto is_half = [](const Value& value) { return value && value.dtype() == DType::float16; };
  if (!is_half(node.input(0)) || !std::ranges::all_of(node.outputs, is_half) || !computes_on_floats(node.op)) return {};
  return parts_of(node, [&](Spelling& op) {
    const Values inputs =
        mapped(node.inputs, [&](const Value& input) { return is_half(input) ? op.in_floats(input) : input; });
    return mapped(op.emit_many(std::ssize(node.outputs), node.op, inputs, node.attributes),
                  [&](const Value& result) { return op.cast(result, DType::float16); });
  });
}

}  // namespace

Value Spelling::along(int64_t axis, int64_t rank, const Value& table) {
  const int64_t count = product(table.extents());
  const Ints extents = count == 1 ? Ints{} : nncv::concat({count}, Ints(rank - axis - 1, 1));
  return table.known() != nullptr ? constant(table.known()->reshaped(extents)) : reshape(table, to_shape(extents));
}

Value Spelling::in_floats(const Value& value) {
  return value.is_weight() ? constant(value.known()->cast(DType::float32)) : cast(value, DType::float32);
}

std::vector<Node> parts_of(const Node& node, const std::function<Values(Spelling&)>& spell) {
  if (std::ranges::any_of(node.reads(), [](const Value& value) { return product(value.extents()) == 0; })) return {};
  Builder builder(reference::evaluate);
  Spelling op(builder, node);
  const Values results = spell(op);
  if (results.empty()) return {};
  std::vector<Node> parts = builder.finish({}).nodes;
  for (const auto [result, own] : std::views::zip(results, node.outputs)) {
    const auto writes_it = [&](const Node& part) { return std::ranges::contains(part.outputs, result); };
    if (std::ranges::none_of(parts, writes_it)) return {};
    for (Node& part : parts)
      for (Values* values : {&part.inputs, &part.outputs}) std::ranges::replace(*values, result, own);
  }
  return parts;
}

Graph spelled_out(Graph segment) {
  for (const auto replacement : {quantized_parts, widened, finer_parts}) {
    for (Node& node : std::exchange(segment.nodes, {})) {
      std::vector<Node> parts = replacement(node);
      if (parts.empty()) segment.nodes.push_back(std::move(node));
      std::ranges::move(parts, std::back_inserter(segment.nodes));
    }
  }
  return segment;
}

std::vector<std::string_view> spelled_ops() {
  return concat(mapped(spellings, [](const auto& entry) { return entry.first; }), quantized_ops());
}

}  // namespace nncv::cpu
