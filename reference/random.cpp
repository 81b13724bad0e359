#include <bit>
#include <cmath>
#include <numbers>
#include <random>

#include "graph/base/context.h"
#include "reference/families.h"

namespace nncv::reference {
namespace {

/// The standard fixes this engine's output but not its distributions', so the numbers are shaped here, and are the same
/// on every platform. A node with a seed draws the same each time. The others share a stream, which starts alike for
/// every job.
class Dice {
 public:
  explicit Dice(const Call& call)
      : engine_(call.has("seed") ? std::bit_cast<uint64_t>(call.real("seed")) : Context::current().draws()) {}

  /// From 0 up to but without 1.
  double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  /// By the method of Box and Muller.
  double normal() {
    const double radius = std::sqrt(-2 * std::log1p(-uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::mt19937_64 engine_;
};

void draw(Call& call, double (Dice::*distribution)(), double shift, double scale) {
  Dice dice(call);
  Reals y(product(call.extents()));
  for (double& value : y) value = shift + (scale * (dice.*distribution)());
  call.set_values(0, y);
}

void normal(Call& call) { draw(call, &Dice::normal, call.real("mean"), call.real("scale")); }
void uniform(Call& call) { draw(call, &Dice::uniform, call.real("low"), call.real("high") - call.real("low")); }

void bernoulli(Call& call) {
  Dice dice(call);
  call.set_values(0, mapped(call.input(0).reals(), [&](double chance) -> int64_t { return dice.uniform() < chance; }));
}

// The input holds logarithms of weights.
void multinomial(Call& call) {
  Dice dice(call);
  const Reals x = call.input(0).reals();
  Ints y;
  for_each_lane(call.input(0).extents(), {1}, [&](Lane lane) {
    const Reals logits = mapped(lane, [&](int64_t k) { return x[k]; });
    const double most = std::ranges::max(logits);
    double total = 0;
    const Reals ends = mapped(logits, [&](double logit) { return total += std::exp(logit - most); });
    if (std::isnan(total)) fail(code::bad_value, "the weights of the classes have no finite sum");
    for (int64_t k = 0; k < call.extents()[1]; ++k)
      y.push_back(std::ranges::upper_bound(ends, dice.uniform() * total) - ends.begin());
  });
  call.set_values(0, y);
}

void dropout(Call& call) {
  const bool trains = call.has_input(2) && call.input(2).integer() != 0;
  const double ratio = trains ? call.reals_or(1, 1, 0.5)[0] : 0;
  if (std::isnan(ratio) || ratio < 0 || ratio >= 1)
    fail(code::bad_value, "the ratio is {}, but must be from 0 to below 1", ratio);
  if (ratio == 0) {
    // It takes nothing from the stream, so that a model draws the same with it and without.
    call.set_output(0, call.input(0));
    return call.set_values(1, Ints(call.input(0).count(), 1));
  }
  Dice dice(call);
  Reals y = call.input(0).reals();
  Ints kept;
  for (double& value : y) value *= kept.emplace_back(dice.uniform() >= ratio) / (1 - ratio);
  call.set_values(0, y);
  call.set_values(1, kept);
}

}  // namespace

Kernels random() {
  return {
      {"RandomNormal", normal},       {"RandomNormalLike", normal}, {"RandomUniform", uniform},
      {"RandomUniformLike", uniform}, {"Bernoulli", bernoulli},     {"Multinomial", multinomial},
      {"Dropout", dropout},
  };
}

}  // namespace nncv::reference
