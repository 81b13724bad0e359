#include "reference/matrix.h"

#include <ranges>

#include "graph/ops/einsum.h"
#include "reference/families.h"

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

void einsum(Call& call) {
  const std::vector<Tensor> inputs = mapped(call.data(), &Datum::tensor);
  const ops::Equation equation = ops::parse_equation(call.text("equation"), mapped(inputs, &Tensor::rank));
  std::map<int64_t, int64_t> sizes;
  std::vector<std::map<int64_t, int64_t>> strides(inputs.size());
  for (size_t k = 0; k < inputs.size(); ++k) {
    const Ints& extents = inputs[k].extents();
    const Ints steps = broadcast_strides(extents, inputs[k].rank());
    for (const auto [label, size, step] : std::views::zip(equation.inputs[k], extents, steps)) {
      if (size != 1 || !sizes.contains(label)) sizes[label] = size;
      strides[k][label] += step;
    }
  }
  // For each input, where in it every combination of these labels' indices lies.
  const auto positions = [&](const Ints& labels) {
    const auto look_up = [&](std::map<int64_t, int64_t> table) {
      return mapped(labels, [&](int64_t label) { return table[label]; });
    };
    return mapped(strides, [&](const auto& own) { return strided_positions(look_up(sizes), look_up(own)); });
  };
  const std::vector<Ints> starts = positions(equation.output), offsets = positions(equation.summed);

  with_number_type(call.dtype(), [&]<class T>(T) {
    const auto values = mapped(inputs, &Tensor::values<T>);
    std::vector<T> y(starts[0].size());
    for (size_t at = 0; at < y.size(); ++at) {
      for (size_t term = 0; term < offsets[0].size(); ++term) {
        T factors = 1;
        for (size_t k = 0; k < values.size(); ++k) factors *= values[k][starts[k][at] + offsets[k][term]];
        y[at] += factors;
      }
    }
    call.set_values(0, y);
  });
}

// Gaussian elimination, with the largest pivot of each column.
double determinant_of(Reals matrix, int64_t size) {
  const auto at = [&](int64_t row, int64_t column) -> double& { return matrix[(row * size) + column]; };
  double result = 1;
  for (int64_t k = 0; k < size && result != 0; ++k) {
    const int64_t pivot = std::ranges::max(iota(k, size), {}, [&](int64_t row) { return std::abs(at(row, k)); });
    for (int64_t column = k; column < size; ++column) std::swap(at(k, column), at(pivot, column));
    result *= pivot == k ? at(k, k) : -at(k, k);
    for (int64_t row = k + 1; row < size; ++row)
      for (int64_t column = k + 1; column < size; ++column) at(row, column) -= at(row, k) / at(k, k) * at(k, column);
  }
  return result;
}

void determinant(Call& call) {
  const Tensor& x = call.input(0);
  const Reals values = x.reals();
  Reals y;
  for_each_lane(x.extents(), {x.rank() - 2, x.rank() - 1}, [&](Lane lane) {
    y.push_back(determinant_of(mapped(lane, [&](int64_t k) { return values[k]; }), x.extents().back()));
  });
  call.set_values(0, y);
}

}  // namespace

Kernels matrix() {
  return {
      {"MatMul", matmul},
      {"Gemm", gemm},
      {"Einsum", einsum},
      {"Det", determinant},
  };
}

}  // namespace nncv::reference
