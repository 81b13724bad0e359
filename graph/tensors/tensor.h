#pragma once

#include <span>

#include "graph/sizes/shape.h"
#include "graph/tensors/dtype.h"

namespace nncv {

/// A row-major array. Copies share their elements, which nobody changes once the maker has filled them in.
class Tensor {
 public:
  /// Zeros, or empty strings.
  explicit Tensor(DType dtype = DType::float32, Ints extents = {0});

  /// Elements that lie in memory which `owner` keeps alive, such as a mapped file. They are not touched until used.
  static Tensor view(DType dtype, Ints extents, std::string_view bytes, std::shared_ptr<const void> owner);
  /// Elements that `load` makes when they are first used.
  static Tensor deferred(DType dtype, Ints extents, std::function<Tensor()> load);

  /// `T` is one of float, double, int64_t, uint64_t, std::complex<double> and std::string. Floats round to nearest,
  /// integers wrap, and a float becomes an integer by truncation.
  template <class T>
  static Tensor of(DType dtype, Ints extents, const std::vector<T>& values);
  template <class T>
  [[nodiscard]] std::vector<T> values() const;

  static Tensor scalar(DType dtype, double value);
  static Tensor list(const Ints& values);
  /// The elements of all parts, one after another, as a list.
  static Tensor joined(const std::vector<Tensor>& parts);

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Ints& extents() const { return extents_; }
  [[nodiscard]] int64_t rank() const { return std::ssize(extents_); }
  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] int64_t byte_count() const { return count_ * size_of(dtype_); }

  [[nodiscard]] Ints integers() const { return values<int64_t>(); }
  [[nodiscard]] std::vector<double> reals() const { return values<double>(); }
  /// The only element.
  [[nodiscard]] int64_t integer() const { return reshaped({1}).integers()[0]; }
  [[nodiscard]] double real() const { return reshaped({1}).reals()[0]; }

  template <class T>
  [[nodiscard]] const T* data() const {
    return static_cast<const T*>(address());
  }
  /// For filling in a tensor that was just made.
  template <class T>
  [[nodiscard]] T* mutable_data() {
    return static_cast<T*>(address());
  }
  [[nodiscard]] std::string_view bytes() const { return {data<char>(), static_cast<size_t>(byte_count())}; }

  /// For reading the elements once: deferred ones are made for the result alone, and go with it.
  [[nodiscard]] Tensor transient() const;
  /// The same for tensors that share their elements. It makes none that are deferred.
  [[nodiscard]] const void* identity() const;
  /// Whether nothing else holds the elements, so that they may be given away to be changed.
  [[nodiscard]] bool is_sole_holder() const;

  [[nodiscard]] Tensor reshaped(Ints extents) const;
  /// Converts between numeric types as `of` does.
  [[nodiscard]] Tensor cast(DType dtype) const;
  /// A tensor of these extents whose k-th element is this one's `positions[k]`-th. Every rearrangement is a `take`.
  [[nodiscard]] Tensor take(Ints extents, const Ints& positions) const;
  /// The same for a rearrangement that strides describe.
  [[nodiscard]] Tensor strided(const Ints& extents, const Ints& strides, int64_t start = 0) const;
  [[nodiscard]] Tensor transposed(const Ints& order) const;
  [[nodiscard]] Tensor broadcast(const Ints& extents) const;

  /// Whether types, extents and bits are the same.
  bool operator==(const Tensor& other) const;

 private:
  struct Storage;
  Tensor(DType dtype, Ints extents, std::shared_ptr<Storage> storage);
  [[nodiscard]] void* address() const;
  void copy_elements(int64_t to, const Tensor& source, int64_t from, int64_t count);

  DType dtype_;
  Ints extents_;
  int64_t count_;
  std::shared_ptr<Storage> storage_;
};

template <>
Tensor Tensor::of(DType dtype, Ints extents, const std::vector<std::string>& values);
template <>
std::vector<std::string> Tensor::values() const;

/// The position of every element of a strided view, in row-major order.
Ints strided_positions(const Ints& extents, const Ints& strides, int64_t start = 0);
/// The strides that read a row-major array of extents `from` as if it were broadcast to `rank` axes.
Ints broadcast_strides(const Ints& from, int64_t rank);

}  // namespace nncv
