// Products and normalizations.
#include "converters/paddle/raise/spelling.h"

namespace nncv::paddle::spellers {
namespace {

Value matmul(Spelling& op) {
  return op.write("matmul_v2", {op.input(0), op.input(1)},
                  {{"trans_x", op.flag("transA", false)}, {"trans_y", op.flag("transB", false)}});
}

Value gemm(Spelling& op) {
  const auto scaled = [&](const Value& x, double factor) { return factor == 1 ? x : op.mul(x, factor); };
  const Value y = scaled(matmul(op), op.real("alpha"));
  return op.input(2) && op.real("beta") != 0 ? op.add(y, scaled(op.input(2), op.real("beta"))) : y;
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

Value einsum(Spelling& op) {
  std::string equation = op.text("equation");
  std::erase(equation, ' ');
  op.require(op.node().inputs.size() <= 2 && is_plain_equation(equation), "of this form");
  return op.write("einsum", {op.node().inputs}, {{"equation", equation}});
}

Speller softmax(std::string core, const char* name) {
  return {std::move(core), [=](Spelling& op) { return op.write(name, {op.input(0)}, {{"axis", op.integer("axis")}}); }};
}

void require_plain(const Spelling& op, int64_t least_rank, int64_t greatest_rank) {
  const Value x = op.input(0);
  op.require(x.rank() >= least_rank && x.rank() <= greatest_rank, "of this rank");
  for (const Value& input : op.node().reads()) op.require(input.dtype() == x.dtype(), "of mixed types");
}

Setting epsilon(const Spelling& op) {
  constexpr double greatest = 0.001F;
  op.require(op.real("epsilon") >= 0 && op.real("epsilon") <= greatest, "with an epsilon above 0.001");
  return {"epsilon", op.real("epsilon")};
}

Value batch_normalization(Spelling& op) {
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

Value instance_normalization(Spelling& op) {
  require_plain(op, 3, 5);
  return op.write("instance_norm", {op.input(0), op.input(1), op.input(2)}, {epsilon(op)});
}

Value group_normalization(Spelling& op) {
  require_plain(op, 3, 5);
  return op.write("group_norm", {op.input(0), op.input(1), op.input(2)},
                  {epsilon(op), {"groups", op.integer("num_groups")}, {"data_layout", "NCHW"}});
}

Value layer_normalization(Spelling& op) {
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

// Paddle 3 has no `lrn`.
Value local_response(Spelling& op) {
  const Value x = op.input(0);
  const int64_t size = op.integer("size");
  Ints pads(2 * x.rank(), 0);
  pads[1] = (size - 1) / 2;
  pads[x.rank() + 1] = size / 2;
  const Value squares = op.emit("Pad", {op.mul(x, x), constant(pads)});
  Value sum = op.slice(squares, 1, 0, x.dim(1));
  for (int64_t k = 1; k < size; ++k) sum = op.add(sum, op.slice(squares, 1, k, x.dim(1) + k));
  const Value base = op.add(op.mul(sum, op.real("alpha") / op.real("size")), op.real("bias"));
  return op.div(x, op.binary("Pow", base, op.real("beta")));
}

Value unit_length(Spelling& op) {
  const Value length =
      op.reduce(op.integer("p") == 1 ? "ReduceL1" : "ReduceL2", op.input(0), {op.integer("axis")}, true);
  return op.div(op.input(0), op.where(op.binary("Equal", length, 0.0), 1.0, length));
}

}  // namespace

Spellers layers() {
  return {
      softmax("LogSoftmax", "log_softmax"),
      softmax("Softmax", "softmax"),
      {"BatchNormalization", batch_normalization},
      {"Einsum", einsum},
      {"Gemm", gemm},
      {"GroupNormalization", group_normalization},
      {"InstanceNormalization", instance_normalization},
      {"LayerNormalization", layer_normalization},
      {"LpNormalization", unit_length},
      {"LRN", local_response},
      {"MatMul", matmul},
  };
}

}  // namespace nncv::paddle::spellers
