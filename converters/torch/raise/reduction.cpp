#include "converters/torch/raise/scribe.h"

namespace nncv::torch {
namespace {

Code dims_of(const Call& op, const Ints& axes) { return axes.size() == 1 ? op.dim(axes[0]) : tuple(numerals(axes)); }

Code keepdim(const Call& op) { return keyword("keepdim", truth(op.flag("keepdims", true)), "False"); }

/// PyTorch would widen integers.
Code own_type(const Call& op) {
  const DType dtype = op.output().dtype();
  return is_float(dtype) || dtype == DType::int64 ? "" : keyword("dtype", torch_type(dtype));
}

CallRule reducing(std::string_view name, std::string_view function, bool needs_floats) {
  return {name, [=](const Call& op) {
            const bool lists_axes = !op.input(0).has_shape() && op.input(1) && op.known(1).count() > 0;
            const Ints axes = lists_axes ? op.known(1).integers() : op.reduced_axes();
            require(!needs_floats || (is_float(op.output().dtype()) && (function == "mean" || !axes.empty())),
                    fmt::format("{} of integers, or of no axes", name));
            if (axes.empty()) return op.give(op.x());
            const Codes arguments = {keyword("dim", dims_of(op, axes)), keepdim(op),
                                     function == "sum" ? own_type(op) : ""};
            op.give(function.contains('.') ? call(function, concat({op.x()}, arguments))
                                           : method(op.x(), function, arguments));
          }};
}

void multiply_out(const Call& op) {
  Code y = op.x();
  for (const int64_t axis : op.reduced_axes() | std::views::reverse)
    y = method(y, "prod", {fmt::to_string(axis), keepdim(op), own_type(op)});
  op.give(y);
}

void find_extreme(const Call& op) {
  require(!op.flag("select_last_index"), "the last of equal extremes");
  op.give(method(op.x(), op.node().op == "ArgMax" ? "argmax" : "argmin", {op.dim(), keepdim(op)}));
}

void accumulate(const Call& op) {
  const bool sums = op.node().op == "CumSum";
  const Code axis = op.number(1);
  const auto turned = [&](const Code& x) { return op.flag("reverse") ? method(x, "flip", {axis}) : x; };
  const Code x = op.flag("exclusive") ? call("shifted", {turned(op.x()), axis, sums ? "0" : "1"}) : turned(op.x());
  op.give(turned(method(x, sums ? "cumsum" : "cumprod", {axis, own_type(op)})));
}

void top_k(const Call& op) {
  op.give_all(call("top_k", {op.x(), op.number(1), keyword("dim", op.dim(), "-1"),
                             keyword("largest", truth(op.flag("largest")), "True")}),
              2);
}

// The last axis holds the real and imaginary parts.
void transform(const Call& op) {
  const bool is_real = op.input(0).dim(-1) == 1, is_inverse = op.flag("inverse"), is_half = op.flag("onesided");
  const int64_t axis = normalize_axis(op.input(2) ? op.known(2).integer() : -2, op.input(0).rank());
  const Code x = fill(is_real ? "{}[..., 0]" : "torch.view_as_complex({}.contiguous())", {op.x()});
  const Code y = call(fmt::format("torch.fft.{}{}fft", is_inverse ? "i" : "", is_half ? "r" : ""),
                      {x, op.input(1) ? keyword("n", op.number(1)) : "", keyword("dim", fmt::to_string(axis))});
  require(is_real || is_inverse || !is_half, "half of the spectrum of complex numbers");
  op.give(fill(is_inverse && is_half ? "{}[..., None]" : "torch.view_as_real({}.resolve_conj())", {y}));
}

}  // namespace

CallRules reduction() {
  return {
      {"ArgMax", find_extreme},
      {"ArgMin", find_extreme},
      {"CumProd", accumulate},
      {"CumSum", accumulate},
      {"Det", [](const Call& op) { op.give(method(op.x(), "det")); }},
      {"DFT", transform},
      reducing("GlobalAveragePool", "mean", true),
      reducing("GlobalMaxPool", "amax", false),
      {"LogSoftmax", [](const Call& op) { op.give(method(op.x(), "log_softmax", {op.dim()})); }},
      reducing("ReduceL2", "torch.linalg.vector_norm", true),
      reducing("ReduceLogSumExp", "logsumexp", true),
      reducing("ReduceMax", "amax", false),
      reducing("ReduceMean", "mean", true),
      reducing("ReduceMin", "amin", false),
      {"ReduceProd", multiply_out},
      reducing("ReduceSum", "sum", false),
      {"Softmax", [](const Call& op) { op.give(method(op.x(), "softmax", {op.dim()})); }},
      {"TopK", top_k},
  };
}

}  // namespace nncv::torch
