#include "validators/noise.h"

#include <cmath>
#include <random>
#include <ranges>

#include "graph/base/context.h"
#include "graph/ops/attention.h"
#include "graph/ops/op.h"
#include "graph/ops/properties.h"
#include "validators/compare.h"

namespace nncv {
namespace {

// In units of the last place. Wide floats get room for long sums and for approximate functions. Narrow ones are
// computed as wide ones, and rounded once.
constexpr double error_of_wide_floats = 32, error_of_narrow_floats = 1.5;
constexpr double error_of_approximations = 0x1p-21, least_float16 = 0x1p-24;
// The error of a sum grows with the root of its length, once that is more than this.
constexpr double terms_covered = 256;

bool holds_floats(const Datum& datum) { return datum.is<Tensor>() && is_float(datum.tensor().dtype()); }

// Such numbers are counts, sizes and ties, and sums and products of them need no rounding.
bool is_round(double value, double precision) {
  return !std::isfinite(value) || (std::abs(value) * precision <= 0.125 && 4 * value == std::floor(4 * value));
}

bool holds_round_numbers(const Datum& datum) {
  if (!holds_floats(datum)) return true;
  const Tensor& tensor = datum.tensor();
  const auto are_round = [precision = precision_of(tensor.dtype())](const Reals& values) {
    return std::ranges::all_of(values, [=](double value) { return is_round(value, precision); });
  };
  constexpr int64_t glance = 8;
  return (tensor.count() <= glance || are_round(tensor.take({glance}, iota(0, glance)).reals())) &&
         are_round(tensor.reals());
}

bool keeps_precision(const Node& node) {
  if (node.op != "Cast") return false;
  const double from = precision_of(node.inputs[0].dtype());
  return from == 0 || from >= precision_of(node.outputs[0].dtype());
}

// Other operands than the first are mostly settings, such as scales, which must not move. Nor must one that is
// only held against thresholds, or against its own maximum.
std::optional<size_t> operand_to_disturb(const Node& node, const Data& operands) {
  if (find_op(node.op)->kinks != nullptr || node.op.ends_with("Softmax")) return std::nullopt;
  const bool any_will_do = has_trait(node, Trait::weighs);
  std::optional<size_t> chosen;
  for (size_t k = 0; k < (any_will_do ? operands.size() : std::min<size_t>(operands.size(), 1)); ++k) {
    if (!holds_floats(operands[k])) continue;
    if (!node.inputs[k].is_weight()) return k;
    chosen = chosen.value_or(k);
  }
  return chosen;
}

// Where one term swallows the other, as a mask of -1e9 does, every kernel gives that term.
Tensor with_swallowing_terms(const Tensor& noisy, const Tensor& clean, const Data& terms) {
  Reals values = noisy.reals();
  const Reals sums = clean.reals();
  for (const Datum& term : terms)
    for (const auto [value, sum, own] : std::views::zip(values, sums, term.tensor().broadcast(clean.extents()).reals()))
      if (sum == own) value = sum;
  return Tensor::of(clean.dtype(), clean.extents(), values);
}

// A fast Fourier transform spreads the error of its largest result over all, even those that are exactly 0.
double absolute_error(const Node& node, const Data& results) {
  if (node.op != "DFT" && node.op != "STFT") return has_trait(node, Trait::approximates) ? error_of_approximations : 0;
  double largest = 0;
  for (const double value : results[0].tensor().reals())
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  return largest * error_of_wide_floats *
         precision_of(results[0].tensor().dtype() == DType::float64 ? DType::float64 : DType::float32);
}

double growth_of_error(const Data& operands, const Tensor& result) {
  if (operands.empty() || !operands[0].is<Tensor>() || result.count() == 0 || bits_of(result.dtype()) < 32) return 1;
  const double terms = static_cast<double>(operands[0].tensor().count()) / static_cast<double>(result.count());
  return std::sqrt(std::max(terms / terms_covered, 1.0));
}

}  // namespace

Noise::Noise(uint64_t seed, const RunOptions& device)
    : state_(std::mt19937_64(seed)()),
      least_precision_(device.precision == "fp32" ? 0 : precision_of(DType::float16)) {}

Data Noise::operator()(const Node& node, const Data& operands, const Stepper::Compute& compute) {
  if (!node.subgraphs.empty() || is_exact(node) || keeps_precision(node)) return compute(operands);
  const bool is_elementwise = has_trait(node, Trait::elementwise);
  bool is_plain = std::ranges::all_of(iota(0, std::ssize(operands)), [&](int64_t k) {
    return (is_elementwise && node.inputs[k].is_weight()) || holds_round_numbers(operands[k]);
  });

  Data results;
  if (is_plain || is_elementwise || has_effect(node)) results = compute(operands);
  if (!is_elementwise && !has_effect(node)) {
    is_plain = is_plain && std::ranges::all_of(results, holds_round_numbers);
    if (is_plain) return results;
    Data moved = operands;
    if (const auto k = operand_to_disturb(node, operands)) moved[*k] = disturbed(moved[*k].tensor(), 1, 0, false);
    // Its result is a second sum, whose terms cancel whatever the queries are.
    if (node.op == "Attention") moved[ops::values] = disturbed(moved[ops::values].tensor(), 1, 0, false);
    // Kernels work out where they sample in floats.
    if (node.op == "RoiAlign") moved[1] = disturbed(moved[1].tensor(), 4 / error_of_wide_floats, 0, true);
    results = compute(moved);
    // Results that stay round are picked, as the number of a tree's leaf is.
    if (std::ranges::all_of(results, holds_round_numbers)) return results;
  }
  const double absolute = absolute_error(node, results);
  for (Datum& result : results) {
    if (!holds_floats(result)) continue;
    const Tensor clean = result.tensor(),
                 noisy = disturbed(clean, growth_of_error(operands, clean), absolute, is_plain && absolute == 0);
    result = node.op == "Add" ? with_swallowing_terms(noisy, clean, operands) : noisy;
  }
  return results;
}

Tensor Noise::disturbed(const Tensor& tensor, double relative, double absolute, bool spares_round_numbers) {
  const DType dtype = tensor.dtype();
  const double precision = precision_of(dtype), highest = highest_of(dtype);
  relative *= std::max(precision * (bits_of(dtype) < 32 ? error_of_narrow_floats : error_of_wide_floats),
                       least_precision_ * error_of_narrow_floats);
  if (dtype == DType::float16) absolute += least_float16;
  Reals values = tensor.reals();
  for (double& value : values) {
    if (!std::isfinite(value) || (spares_round_numbers && is_round(value, precision))) continue;
    value = std::clamp(value + (draw() * ((relative * std::abs(value)) + absolute)), -highest, highest);
  }
  return Tensor::of(dtype, tensor.extents(), values);
}

// Every element of every tensor takes a draw, so this is a plain congruential generator.
double Noise::draw() {
  state_ = (state_ * 6364136223846793005U) + 1442695040888963407U;
  return static_cast<double>(static_cast<int64_t>(state_) >> 32) * 0x1p-31;
}

Rerun reruns_of(const Graph& graph, Data inputs, const RunOptions& device) {
  return [&graph, inputs = std::move(inputs), device, context = Context::current(),
          stepper = std::shared_ptr<Stepper>()](uint64_t round) mutable {
    if (has_trait(graph, Trait::communicates)) return Data();
    const ContextScope same_draws(context);
    if (!stepper) stepper = std::make_shared<Stepper>(graph, Stepper::Kernels::fast);
    return stepper->run(inputs, round == 0 ? Stepper::Step() : Noise(round, device));
  };
}

}  // namespace nncv
