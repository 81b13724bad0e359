// All that the compiler asks of a GPU. The plug-in does it with CUDA, cuDNN and cuBLAS, and the tests on the host.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "graph/tensors/dtype.h"
#include "runner/cuda/kernels/launch.h"
#include "runner/layout.h"

namespace nncv::cuda {

enum class Precision { fp32, tf32, fp16 };

/// What the libraries ask of a tensor's start, in bytes.
inline constexpr int64_t library_alignment = 16;

/// What a library does to a result before it stores it.
struct Epilogue {
  bool adds_bias = false, adds_residual = false, applies_relu = false;
  auto operator<=>(const Epilogue&) const = default;
};

inline Ints image_order(bool is_channels_last, int64_t rank) {
  return is_channels_last ? channels_last(rank) : row_major(rank);
}

/// A convolution or a pool over two or three axes. Its tensors are aligned, and have no gaps.
struct ImageOp {
  enum class Mode { convolve, convolve_transposed, maximum, average, padded_average };

  Mode mode;
  DType dtype;
  bool allows_tf32;
  /// Of the images and of the weight.
  bool is_channels_last;
  /// Extents in ONNX's order. For a pool, `weight` is the window.
  Ints x, weight, y;
  /// Both ends of an axis have the same padding.
  Ints strides, dilations, pads;
  Epilogue epilogue = {};

  auto operator<=>(const ImageOp&) const = default;
  [[nodiscard]] bool is_pool() const { return mode != Mode::convolve && mode != Mode::convolve_transposed; }
  [[nodiscard]] Ints bias() const { return replaced(Ints(y.size(), 1), 1, y[1]); }
  [[nodiscard]] Layout layout(const Ints& extents) const {
    return Layout::dense(extents, image_order(is_channels_last, std::ssize(extents)));
  }
};

/// A batch of matrices, stored column by column as BLAS has them.
struct Matrix {
  int64_t rows, columns, column_stride, batch_stride;
  /// In bytes, of every column's start.
  int64_t alignment;
  /// Whether it is to be transposed before it is multiplied.
  bool is_transposed = false;
  auto operator<=>(const Matrix&) const = default;
};

/// `y = weight * x`. The bias has an element for each row, and the residual lies as `y` does.
struct Product {
  DType dtype;
  bool allows_tf32;
  int64_t batch;
  Matrix weight, x, y;
  Epilogue epilogue = {};
  auto operator<=>(const Product&) const = default;
};

struct Arguments {
  Address x, weight, y, bias, residual, workspace;
};

/// A library's way to do an ImageOp or a Product.
struct Routine {
  std::string name;
  int64_t workspace_bytes;
  /// As measured, or else 0.
  double milliseconds;
  std::function<void(const Arguments&)> run;
};

/// Device memory, which is freed with its last copy. It starts at a multiple of 256 bytes.
using Memory = std::shared_ptr<const Address>;

/// One card and one stream: work runs in the order in which it is given, and may still run when a call returns.
/// A failure is an error with the code `device_failure`.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  virtual Memory allocate(int64_t bytes) = 0;
  /// Both are done with the host's memory when they return.
  virtual void upload(std::string_view from, Address to) = 0;
  virtual void download(Address from, std::span<char> to) = 0;

  virtual void launch(const Launch& kernel) = 0;
  /// Nothing if the library has no way to do it that is as exact as asked, and keeps NaN.
  virtual std::optional<Routine> prepare(const ImageOp& op) = 0;
  virtual std::optional<Routine> prepare(const Product& product) = 0;

  /// Records the launches and routines of `work` without running them, and returns what runs them all at once.
  virtual std::function<void()> record(const std::function<void()>& work) = 0;
  virtual void wait() = 0;
};

/// What the plug-in's entry point gives.
struct Plugin {
  /// To be raised with any change to this file or to a kernel's parameters.
  static constexpr int version = 1;

  std::shared_ptr<Device> (*open)(int card);
  /// These give a description to its library, which needs no device for that, and throw what it objects to.
  void (*check_image_op)(const ImageOp& op);
  void (*check_product)(const Product& product);
};

}  // namespace nncv::cuda
