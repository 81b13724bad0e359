#pragma once

#include <variant>

#include "graph/tensors/tensor.h"
#include "graph/tensors/type.h"

namespace nncv {

/// What a value holds at run time: nearly always a tensor, but ONNX also has sequences, maps and optionals.
/// An optional that is present is its content.
class Datum {
 public:
  using Sequence = std::vector<Tensor>;
  struct Map {
    Tensor keys, values;
  };
  using Maps = std::vector<Map>;

  /// An absent input, or an empty optional.
  Datum() = default;
  Datum(Tensor tensor) : content_(std::move(tensor)) {}
  Datum(Sequence sequence) : content_(std::move(sequence)) {}
  Datum(Map map) : content_(std::move(map)) {}
  Datum(Maps maps) : content_(std::move(maps)) {}

  explicit operator bool() const { return content_.index() != 0; }
  template <class T>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<T>(content_);
  }
  template <class T>
  [[nodiscard]] const T& as() const {
    if (!is<T>()) fail(code::type_mismatch, "{} stands where another kind of value is needed", description());
    return std::get<T>(content_);
  }
  [[nodiscard]] const Tensor& tensor() const { return as<Tensor>(); }

  /// As in "a sequence".
  [[nodiscard]] std::string_view description() const {
    return std::array{"an empty optional", "a tensor", "a sequence", "a map", "a sequence of maps"}[content_.index()];
  }

 private:
  std::variant<std::monostate, Tensor, Sequence, Map, Maps> content_;
};

using Data = std::vector<Datum>;

struct NamedDatum {
  std::string name;
  Datum datum;
};

}  // namespace nncv
