// cuDNN and cuBLAS, whose headers stay in a file each. A library is started when it is first asked for a routine.
#pragma once

#include "runner/cuda/plugin/stream.h"

struct cudnnContext;
struct cublasLtContext;

namespace nncv::cuda {

class Cudnn {
 public:
  explicit Cudnn(const Stream& stream);
  /// Times the first few engines that cuDNN proposes, and takes the fastest.
  [[nodiscard]] std::optional<Routine> prepare(const ImageOp& op) const;
  static void check_description(const ImageOp& op);

 private:
  Stream stream_;
  Owned<cudnnContext*> handle_;
};

class Cublas {
 public:
  explicit Cublas(const Stream& stream);
  /// Takes the algorithm that cuBLAS expects to be fastest.
  [[nodiscard]] std::optional<Routine> prepare(const Product& product) const;
  static void check_description(const Product& product);

 private:
  Stream stream_;
  Owned<cublasLtContext*> handle_;
};

}  // namespace nncv::cuda
