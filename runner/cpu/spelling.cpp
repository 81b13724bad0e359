#include "runner/cpu/spelling.h"

#include <cmath>

#include "graph/emitter.h"
#include "runner/cpu/compiler.h"
#include "runner/reference/reference.h"

namespace nncv::cpu {
namespace {

struct Spelling : Emitter, AttributeReader {
  Spelling(Builder& builder, const Node& spelled)
      : Emitter(builder, spelled.origin), AttributeReader(spelled.attributes), node(spelled), x(spelled.inputs[0]) {}

  /// A value for each channel, shaped to broadcast.
  Value per_channel(const Value& table) {
    const Shape shape = nncv::concat({x.dim(1)}, Shape(x.rank() - 2, 1));
    return table.is_weight() ? constant(table.known()->reshaped(to_extents(shape))) : reshape(table, shape);
  }

  Value normalized(const Value& y, int64_t first_axis) {
    const Value mean_square = reduce("ReduceMean", mul(y, y), iota(first_axis, y.rank()), true);
    return div(y, emit("Sqrt", {add(mean_square, real("epsilon"))}));
  }

  Value standardized(const Value& y, int64_t first_axis) {
    return normalized(sub(y, reduce("ReduceMean", y, iota(first_axis, y.rank()), true)), first_axis);
  }

  const Node& node;
  const Value& x;
};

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
  Reals scales = inputs[1].known()->reals();
  std::ranges::transform(
      scales, inputs[4].known()->reals(), scales.begin(),
      [epsilon = op.real("epsilon")](double scale, double variance) { return scale / std::sqrt(variance + epsilon); });
  const Value centred = op.sub(op.x, op.per_channel(inputs[3]));
  const Value scale = op.per_channel(constant(Tensor::of(DType::float32, inputs[1].extents(), scales)));
  return op.add(op.mul(centred, scale), op.per_channel(inputs[2]));
}

Value instance_normalization(Spelling& op) {
  return op.add(op.mul(op.standardized(op.x, 2), op.per_channel(op.node.inputs[1])), op.per_channel(op.node.inputs[2]));
}

Value group_normalization(Spelling& op) {
  const Shape& shape = op.x.shape();
  const int64_t groups = op.integer("num_groups");
  const Value grouped = op.reshape(op.x, concat({shape[0], groups, shape[1].value() / groups}, drop(shape, 2)));
  const Value y = op.reshape(op.standardized(grouped, 2), shape);
  return op.add(op.mul(y, op.per_channel(op.node.inputs[1])), op.per_channel(op.node.inputs[2]));
}

Value layer_normalization(Spelling& op) {
  const Value y = op.mul(op.standardized(op.x, op.integer("axis")), op.node.inputs[1]);
  return op.node.input(2) ? op.add(y, op.node.inputs[2]) : y;
}

Value rms_normalization(Spelling& op) { return op.mul(op.normalized(op.x, op.integer("axis")), op.node.inputs[1]); }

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

/// The last of them writes the node's own result.
std::vector<Node> parts_of(const Node& node) {
  const auto spelling = spellings.find(node.op);
  const auto is_plain = [](const Value& value) {
    return value.dtype() == DType::float32 && product(value.extents()) > 0;
  };
  if (spelling == spellings.end() || node.outputs.size() > 1 || !std::ranges::all_of(node.reads(), is_plain)) return {};
  Builder builder(reference::evaluate);
  Spelling op(builder, node);
  const Value result = spelling->second(op);
  std::vector<Node> parts = builder.finish({}).nodes;
  if (parts.empty() || parts.back().outputs[0] != result) return {};
  parts.back().outputs = node.outputs;
  return parts;
}

bool computes_on_floats(const std::string& op) {
  const auto found = kernels().find(op);
  return spellings.contains(op) || (found != kernels().end() && !found->second[0].takes_any_type);
}

/// A float16 node computes in float32, and its results are rounded as its own would be.
std::vector<Node> widened(const Node& node) {
  const auto is_half = [](const Value& value) { return value && value.dtype() == DType::float16; };
  if (!is_half(node.input(0)) || !std::ranges::all_of(node.outputs, is_half) || !computes_on_floats(node.op)) return {};
  Builder builder(reference::evaluate);
  Emitter op(builder, node.origin);
  const Values inputs = mapped(node.inputs, [&](const Value& input) {
    if (!is_half(input)) return input;
    return input.is_weight() ? constant(input.known()->cast(DType::float32)) : op.cast(input, DType::float32);
  });
  for (const Value& result : op.emit_many(std::ssize(node.outputs), node.op, inputs, node.attributes))
    op.cast(result, DType::float16);
  std::vector<Node> parts = builder.finish({}).nodes;
  for (size_t k = 0; k < node.outputs.size(); ++k)
    parts[parts.size() - node.outputs.size() + k].outputs = {node.outputs[k]};
  return parts;
}

}  // namespace

Graph spelled_out(Graph segment) {
  for (const auto replacement : {widened, parts_of}) {
    for (Node& node : std::exchange(segment.nodes, {})) {
      std::vector<Node> parts = replacement(node);
      if (parts.empty()) segment.nodes.push_back(std::move(node));
      std::ranges::move(parts, std::back_inserter(segment.nodes));
    }
  }
  return segment;
}

std::vector<std::string_view> spelled_ops() {
  return mapped(spellings, [](const auto& entry) { return entry.first; });
}

}  // namespace nncv::cpu
