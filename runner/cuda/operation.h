// The work that is left to NVIDIA's libraries. Its tensors are aligned, and the sizes of images are in ONNX's order.
#pragma once

#include <functional>
#include <variant>

#include "graph/tensors/dtype.h"
#include "runner/cuda/kernels/access.h"
#include "runner/layout.h"

namespace nncv::cuda {

/// What the libraries ask of a tensor's start, in bytes.
inline constexpr int64_t library_alignment = 16;

/// Over two or three axes. The images and the weight have no gaps, and their channels last.
struct Convolution {
  bool is_transposed;
  Ints x, weight, y;
  /// Both ends of an axis have the same padding.
  Ints strides, dilations, pads;
  auto operator<=>(const Convolution&) const = default;
};

/// A batch of matrices, stored column by column as BLAS has them.
struct Matrix {
  int64_t rows, columns, column_stride, batch_stride;
  /// In bytes, of every column's start.
  int64_t alignment;
  /// Whether it is to be transposed before it is multiplied.
  bool is_transposed = false;
  auto operator<=>(const Matrix&) const = default;

  /// As [batch, rows, columns], once it is transposed.
  [[nodiscard]] Layout layout(int64_t batch) const {
    const Layout stored{{batch, rows, columns}, {batch_stride, 1, column_stride}};
    return is_transposed ? stored.transposed({0, 2, 1}) : stored;
  }
};

/// `y = weight * x`. The bias has an element for each row.
struct Product {
  int64_t batch;
  Matrix weight, x, y;
  auto operator<=>(const Product&) const = default;
};

/// `y = softmax(scale * x * weight^T + bias) * residual`: these are the queries, the keys, the mask and the values.
struct Attention {
  /// Each is [batch, heads, length, size], and lies in memory in this order.
  static Ints order() { return {0, 2, 1, 3}; }
  /// A float32 mask may hide a key with minus infinity, or swallow its score in this. cuDNN rounds larger terms in two
  /// ways, and then cannot take one from itself; a power of two needs no rounding.
  static constexpr float swallowing_term = -0x1p100F;

  /// The values are as the keys are. A row-major mask has four axes, and an absent one none.
  Ints queries, keys, mask;
  float scale;
  auto operator<=>(const Attention&) const = default;
};

/// What a library does to a result before it stores it. The residual lies as the result does.
struct Epilogue {
  bool adds_bias = false, adds_residual = false, applies_relu = false;
  auto operator<=>(const Epilogue&) const = default;
};

struct Operation {
  std::variant<Convolution, Product, Attention> work;
  DType dtype;
  bool allows_tf32 = false;
  Epilogue epilogue = {};
  auto operator<=>(const Operation&) const = default;

  [[nodiscard]] bool keeps_all_of_float32() const { return dtype == DType::float32 && !allows_tf32; }
  [[nodiscard]] std::string_view library() const { return std::holds_alternative<Product>(work) ? "cuBLAS" : "cuDNN"; }
};

struct Arguments {
  Address x, weight, y, bias, residual, workspace;
};

/// A library's way to do an operation.
struct Routine {
  int64_t workspace_bytes;
  std::function<void(const Arguments&)> run;
};

/// A routine that is yet to be built, which may fail. Its name stands for the same kernel at other sizes.
struct Proposal {
  std::string name;
  std::function<Routine()> build;
};

}  // namespace nncv::cuda
