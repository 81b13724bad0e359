#pragma once

#include "reference/call.h"

namespace nncv::reference {

/// NumPy's matrix product, whose result has these extents.
template <class T>
std::vector<T> matrix_product(const Tensor& a, const Tensor& b, const Ints& extents) {
  const int64_t rows = a.rank() > 1 ? a.extents()[a.rank() - 2] : 1, depth = a.extents().back();
  const int64_t columns = b.rank() > 1 ? b.extents().back() : 1;
  const Ints batch = first(extents, std::max(a.rank(), b.rank()) - 2);
  const auto matrices = [&](const Tensor& operand) {
    return strided_positions(batch, broadcast_strides(first(operand.extents(), operand.rank() - 2), std::ssize(batch)));
  };
  const Ints of_a = matrices(a), of_b = matrices(b);

  const std::vector<T> left = a.values<T>(), right = b.values<T>();
  std::vector<T> result(product(extents));
  for (int64_t k = 0; k < std::ssize(of_a); ++k)
    multiply_add(left.data() + (of_a[k] * rows * depth), right.data() + (of_b[k] * depth * columns),
                 result.data() + (k * rows * columns), rows, depth, columns);
  return result;
}

}  // namespace nncv::reference
