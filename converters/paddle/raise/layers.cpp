// Products and normalizations.
#include "converters/paddle/raise/raiser.h"

namespace nncv::paddle::rules {
namespace {

Value matmul(Raiser& op) {
  op.require(!op.input(2) && op.real("alpha", 1) == 1, "with a factor or a bias");
  op.require(is_float(op.output().dtype()), "of integers");  // Paddle would compute it in floats.
  return op.write("matmul_v2", {op.input(0), op.input(1)},
                  {{"trans_x", op.flag("transA", false)}, {"trans_y", op.flag("transB", false)}});
}

// Paddle's kernel mishandles an ellipsis, and a label that stands twice in one term.
bool is_plain_equation(const std::string& equation) {
  std::set<char> in_term;
  for (const char letter : equation) {
    if (letter == ',' || letter == '>') in_term.clear();
    if (letter == '.' || !in_term.insert(letter).second) return false;
  }
  return equation.contains("->");
}

Value einsum(Raiser& op) {
  std::string equation = op.text("equation");
  std::erase(equation, ' ');
  op.require(op.node().inputs.size() <= 2 && is_plain_equation(equation), "of this form");
  op.require(is_float(op.output().dtype()), "of integers");
  return op.write("einsum", {op.node().inputs}, {{"equation", equation}});
}

// LogSoftmax is spelled out, because Paddle's own ends at 64 below the maximum.
Value softmax(Raiser& op) { return op.write("softmax", {op.input(0)}, {{"axis", op.integer("axis")}}); }

void require_plain(const Raiser& op, int64_t least_rank, int64_t greatest_rank) {
  const Value x = op.input(0);
  op.require(x.rank() >= least_rank && x.rank() <= greatest_rank, "of this rank");
  for (const Value& input : op.node().reads()) op.require(input.dtype() == x.dtype(), "of mixed types");
}

Setting epsilon(const Raiser& op) {
  constexpr double greatest = 0.001F;
  op.require(op.real("epsilon") >= 0 && op.real("epsilon") <= greatest, "with an epsilon above 0.001");
  return {"epsilon", op.real("epsilon")};
}

Value batch_normalization(Raiser& op) {
  require_plain(op, 2, 5);
  op.require(!op.flag("training_mode"), "in training mode");
  return op.write("batch_norm", {op.input(0), op.input(3), op.input(4), op.input(1), op.input(2)},
                  {epsilon(op),
                   {"momentum", 0.9},
                   {"data_layout", "NCHW"},
                   {"is_test", true},
                   {"use_global_stats", true},
                   {"trainable_statistics", false}});
}

Value instance_normalization(Raiser& op) {
  require_plain(op, 3, 5);
  return op.write("instance_norm", {op.input(0), op.input(1), op.input(2)}, {epsilon(op)});
}

Value group_normalization(Raiser& op) {
  require_plain(op, 3, 5);
  return op.write("group_norm", {op.input(0), op.input(1), op.input(2)},
                  {epsilon(op), {"groups", op.integer("num_groups")}, {"data_layout", "NCHW"}});
}

Value layer_normalization(Raiser& op) {
  require_plain(op, 2, INT32_MAX);
  const Value x = op.input(0);
  const int64_t axis = op.integer("axis");
  op.require(axis > 0, "over all axes");
  const auto parameter = [&](int64_t k) {
    if (!op.input(k)) return Value();
    op.require(op.input(k).shape() == drop(x.shape(), axis), "with parameters that broadcast");
    return op.flattened(op.input(k));
  };
  return op.write("layer_norm", {x, parameter(1), parameter(2)}, {epsilon(op), {"begin_norm_axis", axis}});
}

}  // namespace

RaiserRules layers() {
  return {
      {"BatchNormalization", batch_normalization},
      {"Einsum", einsum},
      {"Gemm", matmul},
      {"GroupNormalization", group_normalization},
      {"InstanceNormalization", instance_normalization},
      {"LayerNormalization", layer_normalization},
      {"MatMul", matmul},
      {"Softmax", softmax},
  };
}

}  // namespace nncv::paddle::rules
