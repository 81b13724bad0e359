#pragma once

#include "graph/tensors/tensor.h"
#include "graph/tensors/type.h"

namespace nncv {

/// An edge of a graph. It is a handle: copies are the same value, and the name is only a label.
///
/// In a core graph its type is inferred, and one node writes it. In a file's own dialect its type is what the file
/// claims, and several nodes may write it.
class Value {
 public:
  /// An optional input or output that is left out.
  Value() = default;
  Value(std::string name, Type type);
  /// A tensor that is stored in the model rather than computed.
  static Value weight(std::string name, Tensor tensor);

  explicit operator bool() const { return facts_ != nullptr; }
  bool operator==(const Value&) const = default;
  [[nodiscard]] const void* identity() const { return facts_.get(); }

  /// Empty for a value that a lowering made up.
  [[nodiscard]] const std::string& name() const { return facts().name; }
  [[nodiscard]] const Type& type() const { return facts().type; }
  [[nodiscard]] DType dtype() const { return type().dtype; }
  [[nodiscard]] bool has_shape() const { return type().shape.has_value(); }
  /// An open rank is refused as needing a fixed shape.
  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] int64_t rank() const { return std::ssize(shape()); }
  /// A negative axis counts from the end.
  [[nodiscard]] const Dim& dim(int64_t axis) const { return shape()[normalize_axis(axis, rank())]; }
  [[nodiscard]] Ints extents() const { return to_extents(shape()); }

  [[nodiscard]] bool is_weight() const { return facts().is_weight; }
  /// The contents of a weight, or of a small value that follows from weights and fixed shapes. Else null.
  [[nodiscard]] const Tensor* known() const;
  /// The elements of a small tensor of whole numbers, as far as they follow from weights and shapes.
  [[nodiscard]] std::optional<std::vector<Dim>> elements() const;

  // For whoever makes the value.
  void set_name(std::string name) const { facts().name = std::move(name); }
  void set_type(Type type) const { facts().type = std::move(type); }
  void set_known(Tensor tensor) const { facts().known = std::move(tensor); }
  void set_elements(std::vector<Dim> elements) const;

  /// The most elements that a tensor may have for its contents to be followed.
  static constexpr int64_t small = 1024;

 private:
  struct Facts {
    std::string name;
    Type type;
    bool is_weight = false;
    std::optional<Tensor> known = {};
    std::optional<std::vector<Dim>> elements = {};
  };
  [[nodiscard]] Facts& facts() const;

  std::shared_ptr<Facts> facts_;
};

using Values = std::vector<Value>;

inline Type type_of(const Tensor& tensor) { return {tensor.dtype(), to_shape(tensor.extents())}; }

}  // namespace nncv

template <>
struct std::hash<nncv::Value> {
  size_t operator()(const nncv::Value& value) const { return std::hash<const void*>{}(value.identity()); }
};
