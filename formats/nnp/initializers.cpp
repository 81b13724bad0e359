#include <random>

#include "formats/nnp/network.h"

namespace nncv::nnp {
namespace {

struct Fans {
  double in, out;
};

// The layer in an initializer's name tells which axes of the weight are which.
Fans fans_of(std::string_view type, const Ints& shape) {
  const auto size = [](const Ints& extents) { return static_cast<double>(product(extents)); };
  const double outputs = size(first(shape, 1));
  if (type.contains("Affine")) return {outputs, size(drop(shape, 1))};
  if (type.contains("CLConv")) return {size(last(shape, 1)) * size(first(drop(shape, 1), 2)), outputs};
  return {size(last(shape, 3)), outputs};
}

// The number of outputs that one input feeds, which He's backward rule counts with the kernel.
double backward_fan(std::string_view type, const Ints& shape) {
  if (type.contains("Affine")) return fans_of(type, shape).out;
  const Ints kernel = type.contains("CLConv") ? first(drop(shape, 1), 2) : last(shape, 2);
  return fans_of(type, shape).out * static_cast<double>(product(kernel));
}

// The deviation of a normal distribution, or the bound of a uniform one.
double spread_of(std::string_view type, const Ints& shape) {
  const auto [in, out] = fans_of(type, shape);
  if (type.ends_with("Glorot")) return std::sqrt((type.starts_with("Uniform") ? 6 : 2) / (in + out));
  if (type.ends_with("HeBackward")) return std::sqrt(2 / backward_fan(type, shape));
  return type.contains("He") ? std::sqrt(2 / in) : 1;
}

}  // namespace

Tensor initial_values(const Variable& variable) {
  const Ints shape = variable.shape.value_or(Ints{});
  const std::string type = variable.initializer.text("type");
  std::seed_seq seed(variable.name.begin(), variable.name.end());
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform(-1, 1);
  const auto draw = [&](int64_t position) -> double {
    if (type.starts_with("Normal")) return normal(random);
    if (type.starts_with("Uniform")) return uniform(random);
    if (type == "Range") return static_cast<double>(position % product(last(shape, 1)));
    return type == "Constant" ? 1 : 0;
  };

  const double scale = variable.initializer.real("multiplier") * spread_of(type, shape);
  Tensor tensor(DType::float32, shape);
  for (int64_t k = 0; k < tensor.count(); ++k) tensor.mutable_data<float>()[k] = static_cast<float>(scale * draw(k));
  return tensor;
}

}  // namespace nncv::nnp
