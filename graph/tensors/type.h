#pragma once

#include "graph/sizes/shape.h"
#include "graph/tensors/dtype.h"

namespace nncv {

enum class Container { tensor, sequence, map, sequence_of_maps };

/// What is known of a value before it is computed. In a container, `dtype` and `shape` describe every item.
struct Type {
  DType dtype = DType::undefined;
  /// Absent where even the rank is open.
  std::optional<Shape> shape = std::nullopt;
  Container container = Container::tensor;
  bool optional = false;
  /// The type of a map's keys.
  DType key = DType::undefined;

  bool operator==(const Type&) const = default;

  [[nodiscard]] bool is_tensor() const { return container == Container::tensor && !optional; }
  /// Whether this is a tensor whose every size is a number.
  [[nodiscard]] bool is_fixed() const { return is_tensor() && shape && nncv::is_fixed(*shape); }
  [[nodiscard]] Type with_shape(std::optional<Shape> other) const {
    return {dtype, std::move(other), container, optional, key};
  }

  /// As in "float32" or "seq(float32)".
  [[nodiscard]] std::string dtype_text() const;
  /// As in "float32[N, 3]".
  [[nodiscard]] std::string text() const;
};

/// What is known of a value that has either of two types. They may differ in shape and in being optional.
Type merge(const Type& a, const Type& b);

}  // namespace nncv

template <>
struct fmt::formatter<nncv::Type> : nncv::TextFormatter {};
