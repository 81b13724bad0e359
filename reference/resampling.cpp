#include "reference/families.h"
#include "reference/resize.h"

namespace nncv::reference {
namespace {

Reals blended_along(const Reals& x, const Ints& extents, int64_t axis, const std::vector<Blend>& blends,
                    double outside) {
  const int64_t outer = product(first(extents, axis)), inner = product(drop(extents, axis + 1));
  Reals y;
  for (int64_t row = 0; row < outer; ++row) {
    for (const Blend& blend : blends) {
      for (int64_t k = 0; k < inner; ++k) {
        double sum = blend.indices.empty() ? outside : 0;
        for (size_t tap = 0; tap < blend.indices.size(); ++tap)
          sum += blend.weights[tap] * x[(((row * extents[axis]) + blend.indices[tap]) * inner) + k];
        y.push_back(sum);
      }
    }
  }
  return y;
}

void resize(Call& call) {
  const Tensor& x = call.input(0);
  const double outside = call.real("extrapolation_value");
  // Picking nearest neighbours among the elements' positions works for every type.
  const bool picks = call.text("mode") == "nearest";
  Reals values = picks ? Tensor::list(iota(0, x.count())).reals() : x.reals();
  Ints extents = x.extents();
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const std::vector<Blend> blends = resize_blends(call.node(), call.data(), axis);
    values = blended_along(values, extents, axis, blends, picks ? static_cast<double>(x.count()) : outside);
    extents[axis] = std::ssize(blends);
  }
  if (!picks) return call.set_values(0, values);
  const Tensor filler = x.dtype() == DType::string ? Tensor(DType::string, {1}) : Tensor::scalar(x.dtype(), outside);
  call.set_output(0, Tensor::joined({x, filler}).take(extents, Ints(values.begin(), values.end())));
}

}  // namespace

Kernels resampling() {
  return {
      {"Resize", resize},
  };
}

}  // namespace nncv::reference
