#include "runner/reference/matrix.h"

#include "runner/reference/families.h"

namespace nncv::reference {
namespace {

void matmul(Call& call) {
  with_number_type(call.dtype(), [&]<class T>(T) {
    call.set_values(0, matrix_product<T>(call.input(0), call.input(1), call.extents()));
  });
}

void gemm(Call& call) {
  const auto operand = [&](int64_t k, std::string_view transposed) {
    return call.flag(transposed) ? call.input(k).transposed({1, 0}) : call.input(k);
  };
  const double alpha = call.real("alpha"), beta = call.real("beta");
  with_real_type(call.dtype(), [&]<class T>(T) {
    const auto scaled = [](T value, double factor) {
      return factor == 1 ? value : static_cast<T>(factor * static_cast<double>(value));
    };
    std::vector<T> y = matrix_product<T>(operand(0, "transA"), operand(1, "transB"), call.extents());
    const std::vector<T> bias =
        call.has_input(2) && beta != 0 ? call.input(2).broadcast(call.extents()).values<T>() : std::vector<T>(y.size());
    for (size_t k = 0; k < y.size(); ++k) y[k] = scaled(y[k], alpha) + scaled(bias[k], beta);
    call.set_values(0, y);
  });
}

}  // namespace

Kernels matrix() {
  return {
      {"MatMul", matmul},
      {"Gemm", gemm},
  };
}

}  // namespace nncv::reference
