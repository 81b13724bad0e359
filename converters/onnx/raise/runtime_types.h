// ONNX allows many types for which ONNX Runtime has no kernel. A file with one passes every check, and does not load.
#pragma once

#include "graph/build/lowering.h"

namespace nncv::onnx {

class RuntimeTypes {
 public:
  /// An op in a type that did not run in the source either is left as it is.
  RuntimeTypes(const Graph& core, const Model& source, int64_t opset);

  /// Declines a node that has no kernel.
  void require_kernel(const Node& node) const;
  /// Computes such a node in a type that has one and holds all its values, if there is such a type.
  bool widen(Lowering& op) const;

 private:
  [[nodiscard]] bool is_in_the_way(const Node& node) const;

  int64_t opset_;
  std::set<std::pair<std::string, DType>> excused_;
};

}  // namespace nncv::onnx
