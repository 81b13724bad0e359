// Products, normalizations and attention.
#include "converters/torch/raise/scribe.h"
#include "graph/ops/attention.h"

namespace nncv::torch {
namespace {

bool is_list_of(const Value& value, const Dim& count) {
  return value && value.is_weight() && value.rank() > 0 && value.dim(-1) == count && product(value.shape()) == count;
}

/// `weight` is [inputs, outputs] unless `lies_as_in_torch`.
Code linear(const Call& op, const Value& weight, bool lies_as_in_torch, const Value& bias) {
  const Codes sizes = numerals(weight.extents());
  Member member{"nn.Linear",
                "fc",
                {{"in_features", sizes[lies_as_in_torch ? 1 : 0]},
                 {"out_features", sizes[lies_as_in_torch ? 0 : 1]},
                 {"bias", truth(bool(bias)), "True"}}};
  if (!op.scribe.is_trial() && !lies_as_in_torch)
    member.state.emplace_back("weight", weight.known()->transposed({1, 0}));
  if (bias) member.state.emplace_back("bias", bias.known()->reshaped({bias.known()->count()}));
  return op.layer(std::move(member), {{lies_as_in_torch ? "weight" : "", weight}, {"", bias}});
}

bool is_layer_weight(const Value& value) {
  return value.is_weight() && value.rank() == 2 && is_float(value.dtype()) && product(value.extents()) > 0;
}

void multiply(const Call& op) {
  if (!is_layer_weight(op.input(1))) return op.give(fill("{} @ {}", {op.x(), op.x(1)}));
  Value bias, result = op.output();
  if (const Node* sum = op.scribe.only_reader(result);
      sum != nullptr && sum->op == "Add" && sum->outputs[0].type() == result.type()) {
    if (const Value other = sum->inputs[sum->inputs[0] == result ? 1 : 0]; is_list_of(other, op.input(1).dim(1))) {
      op.scribe.absorb(*sum);
      std::tie(bias, result) = std::pair(other, sum->outputs[0]);
    }
  }
  op.give(call(linear(op, op.input(1), false, bias), {op.x()}), result);
}

void gemm(const Call& op) {
  const auto factor = [&](int64_t k, std::string_view transposes) {
    return op.flag(transposes) ? fill("{}.T", {op.x(k)}) : op.x(k);
  };
  const auto scaled = [&](std::string_view name, const Code& x) {
    return op.real(name) == 1 ? x : fill("{} * {}", {literal(op.real(name)), x});
  };
  require(is_float(op.output().dtype()), "a Gemm of integers");
  const bool is_layer = is_layer_weight(op.input(1)), adds = op.input(2) && op.real("beta") != 0;
  const bool holds_bias =
      is_layer && op.real("alpha") == 1 && op.real("beta") == 1 && is_list_of(op.input(2), op.output().dim(1));
  const Code y =
      scaled("alpha", is_layer ? call(linear(op, op.input(1), op.flag("transB"), holds_bias ? op.input(2) : Value()),
                                      {factor(0, "transA")})
                               : fill("{} @ {}", {factor(0, "transA"), factor(1, "transB")}));
  op.give(adds && !holds_bias ? fill("{} + {}", {y, scaled("beta", op.x(2))}) : y);
}

void einsum(const Call& op) {
  std::string equation = op.text("equation");
  std::erase_if(equation,
                [](char letter) { return std::isalpha(letter) == 0 && !std::string_view(",.->").contains(letter); });
  op.give(call("torch.einsum", concat({"\"" + equation + "\""}, mapped(iota(0, std::ssize(op.node().inputs)),
                                                                       [&](int64_t k) { return op.x(k); }))));
}

Argument epsilon_of(const Call& op, const Code& usual = "1e-05") { return {"eps", literal(op.real("epsilon")), usual}; }

void require_own_weights(const Call& op) {
  const auto is_alike = [&](const Value& weight) {
    return weight.is_weight() && weight.dtype() == op.input(0).dtype();
  };
  require(std::ranges::all_of(drop(op.node().reads(), 1), is_alike) && op.node().outputs.size() == 1,
          op.node().op + " with computed weights or further results");
}

void normalize_channels(const Call& op) {
  require_own_weights(op);
  const int64_t rank = op.input(0).rank();
  const Argument channels{"channels", op.input(1).dim(0).text()};
  Member member{fmt::format("nn.BatchNorm{}d", std::max<int64_t>(rank - 2, 1)), "bn", {channels, epsilon_of(op)}};
  if (op.node().op == "GroupNormalization")
    member = {"nn.GroupNorm", "norm", {{"groups", fmt::to_string(op.integer("num_groups"))}, channels, epsilon_of(op)}};
  if (op.node().op == "InstanceNormalization")
    member = {
        fmt::format("nn.InstanceNorm{}d", rank - 2), "norm", {channels, epsilon_of(op), {"affine", "True", "False"}}};
  require(rank >= 2 && rank <= 5 && (rank > 2 || member.stem == "bn") && !op.flag("training_mode", false),
          "a normalization of this rank, or in training");
  require(op.real("epsilon") > 0, "a normalization with no epsilon");
  op.give(call(op.layer(member, {{"weight", op.input(1)},
                                 {"bias", op.input(2)},
                                 {"running_mean", op.input(3)},
                                 {"running_var", op.input(4)}}),
               {op.x()}));
}

void normalize_layer(const Call& op) {
  require_own_weights(op);
  const Shape shape = drop(op.input(0).shape(), op.integer("axis"));
  require(op.input(1).shape() == shape && (!op.input(2) || op.input(2).shape() == shape),
          "a normalization whose weights are broadcast");
  const Codes sizes = numerals(to_extents(shape));
  const Argument size{"size", sizes.size() == 1 ? sizes[0] : tuple(sizes)};
  const Member member =
      op.node().op == "RMSNormalization"
          ? Member{"nn.RMSNorm", "norm", {size, epsilon_of(op, "None")}}
          : Member{"nn.LayerNorm", "norm", {size, epsilon_of(op), {"bias", truth(bool(op.input(2))), "True"}}};
  op.give(call(op.layer(member, {{"weight", op.input(1)}, {"bias", op.input(2)}}), {op.x()}));
}

void parametric_relu(const Call& op) {
  const Value x = op.input(0), slope = op.input(1);
  require(slope.is_weight() && is_float(x.dtype()), "a PRelu with computed slopes");
  const int64_t count = slope.known()->count(), rank = x.rank();
  require(count == 1 || (rank > 1 && slope.rank() >= rank - 1 && slope.dim(1 - rank) == count),
          "slopes that are not one for each channel");
  const Member member{"nn.PReLU",
                      "prelu",
                      {{"num_parameters", fmt::to_string(count), "1"}},
                      {{"weight", slope.known()->reshaped({count})}}};
  op.give(call(op.layer(member, {{"", slope}}), {op.x()}));
}

void local_response(const Call& op) {
  require(op.integer("size") % 2 == 1 && op.input(0).rank() > 2, "an LRN of even size");
  op.give(call("F.local_response_norm",
               {op.x(), fmt::to_string(op.integer("size")), keyword("alpha", literal(op.real("alpha")), "0.0001"),
                keyword("beta", literal(op.real("beta")), "0.75"), keyword("k", literal(op.real("bias")), "1.0")}));
}

void attend(const Call& op) {
  require(ops::is_plain_attention(op.node()) && op.real("softcap") == 0, "an Attention with a cache or a cap");
  const Value queries = op.input(ops::queries), keys = op.input(ops::keys), mask = op.input(ops::mask);
  require(!mask || (!op.flag("is_causal") && mask.rank() > 1 && mask.dim(-1) == keys.dim(2)), "a causal or short mask");
  require(op.input(ops::values).dtype() == queries.dtype(), "an Attention in two types");
  for (const auto [value, role] : std::views::zip(op.node().inputs, std::array{"query", "key", "value", "mask"}))
    op.scribe.give_role(value, role);
  const Dim& size = queries.dim(3);
  const bool has_usual_scale =
      !op.has("scale") || (size.is_constant() && std::abs((op.real("scale") * std::sqrt(size.value())) - 1) < 3e-7);
  op.give(
      call("F.scaled_dot_product_attention", {op.x(), op.x(ops::keys), op.x(ops::values), mask ? op.x(ops::mask) : "",
                                              keyword("is_causal", truth(op.flag("is_causal")), "False"),
                                              has_usual_scale ? "" : keyword("scale", literal(op.real("scale"))),
                                              keyword("enable_gqa", truth(queries.dim(1) != keys.dim(1)), "False")}));
}

}  // namespace

CallRules layers() {
  return {
      {"Attention", attend},
      {"BatchNormalization", normalize_channels},
      {"Einsum", einsum},
      {"Gemm", gemm},
      {"GroupNormalization", normalize_channels},
      {"InstanceNormalization", normalize_channels},
      {"LayerNormalization", normalize_layer},
      {"LRN", local_response},
      {"MatMul", multiply},
      {"PRelu", parametric_relu},
      {"RMSNormalization", normalize_layer},
  };
}

}  // namespace nncv::torch
