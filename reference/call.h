// The reference kernels are written to be plainly right. They compute in the widest type of each kind, and rearrange
// elements by listing their positions, so that one kernel serves every element type.
#pragma once

#include <complex>

#include "reference/reference.h"

namespace nncv::reference {

using Complex = std::complex<double>;

/// What a kernel sees of its node. The shape rule has checked the operands and found the outputs' shapes.
class Call : public AttributeReader {
 public:
  Call(const Node& node, const Data& inputs, const RunSubgraph& run_subgraph)
      : AttributeReader(node.attributes),
        node_(node),
        inputs_(inputs),
        run_subgraph_(run_subgraph),
        outputs_(node.outputs.size()) {}

  [[nodiscard]] const Node& node() const { return node_; }
  [[nodiscard]] const Data& data() const { return inputs_; }
  [[nodiscard]] int64_t input_count() const { return std::ssize(inputs_); }
  [[nodiscard]] bool has_input(int64_t k) const { return k < input_count() && inputs_[k]; }
  [[nodiscard]] const Tensor& input(int64_t k) const { return inputs_[k].tensor(); }
  /// An optional input's elements, or `count` times a default.
  [[nodiscard]] Reals reals_or(int64_t k, int64_t count, double absent) const {
    return has_input(k) ? input(k).reals() : Reals(count, absent);
  }

  [[nodiscard]] int64_t output_count() const { return std::ssize(outputs_); }
  /// An output's.
  [[nodiscard]] Ints extents(int64_t k = 0) const { return node_.outputs[k].extents(); }
  [[nodiscard]] DType dtype(int64_t k = 0) const { return node_.outputs[k].dtype(); }

  /// Both do nothing for an output that the node does not have.
  void set_output(int64_t k, Datum datum) {
    if (k < output_count()) outputs_[k] = std::move(datum);
  }
  template <class T>
  void set_values(int64_t k, const std::vector<T>& values) {
    if (k < output_count()) outputs_[k] = Tensor::of(dtype(k), extents(k), values);
  }

  [[nodiscard]] Data run(std::string_view subgraph, Data inputs) const {
    return run_subgraph_(node_.subgraph(subgraph), std::move(inputs));
  }
  Data take_outputs() { return std::move(outputs_); }

 private:
  const Node& node_;
  const Data& inputs_;
  const RunSubgraph& run_subgraph_;
  Data outputs_;
};

struct Kernel {
  std::string_view op;
  void (*run)(Call&);
};
using Kernels = std::vector<Kernel>;

/// Calls `function` with a zero of the type that elements of `dtype` are computed in: double, int64_t or uint64_t.
void with_real_type(DType dtype, auto function) {
  if (kind_of(dtype) == Kind::complex) fail(code::unsupported, "this op does not take {}", dtype);
  if (is_float(dtype)) return function(0.0);
  return kind_of(dtype) == Kind::signed_integer ? function(int64_t{}) : function(uint64_t{});
}

/// The same, or with a Complex.
void with_number_type(DType dtype, auto function) {
  return kind_of(dtype) == Kind::complex ? function(Complex{}) : with_real_type(dtype, function);
}

/// Unlike std::max and std::min, these give NaN if either operand is NaN.
inline constexpr auto greater_of = []<class T>(T a, T b) { return a != a || a > b ? a : b; };
inline constexpr auto lesser_of = []<class T>(T a, T b) { return a != a || a < b ? a : b; };

/// The positions of the elements that differ only along some axes.
using Lane = std::span<const int64_t>;
/// Visits every such lane of a row-major array, in the order of the other axes.
void for_each_lane(const Ints& extents, const Ints& axes, const std::function<void(Lane)>& visit);

/// Turns a negative index into the one it counts back to, and refuses one that is out of range.
int64_t checked_index(int64_t index, int64_t size);

/// The tensors one after another along an axis. They must agree in the other axes.
Tensor concatenated(const std::vector<Tensor>& parts, int64_t axis);
/// The elements from `start` on along an axis.
Tensor sliced(const Tensor& tensor, int64_t axis, int64_t start, int64_t count);

/// Adds the product of a row-major `rows` by `depth` matrix and a `depth` by `columns` one to `sum`.
template <class T>
void multiply_add(const T* a, const T* b, T* sum, int64_t rows, int64_t depth, int64_t columns) {
  for (int64_t i = 0; i < rows; ++i)
    for (int64_t k = 0; k < depth; ++k)
      for (int64_t j = 0; j < columns; ++j) sum[(i * columns) + j] += a[(i * depth) + k] * b[(k * columns) + j];
}

}  // namespace nncv::reference
