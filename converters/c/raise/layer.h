#pragma once

#include "converters/raising.h"

namespace nncv::c {

/// Elements of an array in some order.
struct View {
  Ints extents, strides;
  int64_t start = 0;

  static View whole(const Value& x) { return {x.extents(), strides_of(x.extents())}; }
  static View broadcast(const Ints& from, const Ints& to) { return {to, broadcast_strides(from, std::ssize(to))}; }
  [[nodiscard]] View along(const Ints& axes) const { return {picked(extents, axes), picked(strides, axes), start}; }
  /// As the kernels' struct is initialized, with as few axes as can be.
  [[nodiscard]] std::string text() const;
};

/// A call of one of the library's kernels. Its outputs may be written by other calls too.
struct Call {
  std::string kernel;
  /// What the kernel applies, if it is a loop around another function.
  std::string function;
  Values outputs, inputs;
  Attributes settings;
};

/// What a rule sees of the core node that it turns into calls. All shapes are fixed.
class Layer : public Raising {
 public:
  using Raising::Raising;

  void call(std::string kernel, Values outputs, Values inputs, Attributes settings);
  /// The same for a kernel that loops around a function.
  void apply(std::string kernel, std::string function, Values outputs, Values inputs, Attributes settings);
  /// Applies a function to one, two or three operands, which broadcast. Returns `y`.
  Value each(std::string function, const Value& y, const Values& operands);
  void copy(const Value& y, const View& to, const Value& x, const View& from);
  /// Sets all of `y` from what broadcasts to it.
  void fill(const Value& y, const Value& x);

  std::vector<Call> calls;
};

struct LayerRule {
  std::string_view op;
  std::function<void(Layer&)> write;
};
using LayerRules = std::vector<LayerRule>;

LayerRules elementwise();
LayerRules indexing();
LayerRules layers();
LayerRules layout();
LayerRules reduction();

inline int64_t count_of(const Value& x) { return product(x.extents()); }
/// Room in the arena for what lies between two calls of one layer.
Value scratch(DType dtype, const Ints& extents);
/// The settings of a kernel that works along one axis.
Attributes lanes_along(const Value& x, int64_t axis);

}  // namespace nncv::c
