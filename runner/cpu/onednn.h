// What the kernels that use oneDNN share.
#pragma once

#include <oneapi/dnnl/dnnl.hpp>

#include "runner/cpu/compiler.h"

namespace nncv::cpu {

using Description = dnnl::memory::desc;
inline constexpr auto inference = dnnl::prop_kind::forward_inference;
/// Makes a primitive description empty, in place of an exception, where oneDNN has no implementation.
inline constexpr bool may_be_empty = true;

const dnnl::engine& engine();

/// Of float32 values.
Description describe(const Ints& extents, const Ints& strides);
inline Description describe(const View& view) { return describe(view.extents, view.strides); }
/// Lets a primitive choose the layout.
Description any_layout(const Ints& extents);

/// oneDNN's arguments, by its numbers for them.
using Arguments = std::map<int, View>;
void add_primitive(Compiler& compiler, const dnnl::primitive_desc_base& primitive, const Arguments& arguments);

/// Copies a weight into the layout that a primitive chose, once.
View laid_out(Compiler& compiler, const Tensor& weight, const Description& from, const Description& to);

struct Activation {
  dnnl::algorithm algorithm;
  float alpha = 0, beta = 0;
};
/// oneDNN's name for a node, if it has one and the program may use it.
std::optional<Activation> activation_of(const Compiler& compiler, const Node& node);

/// The element-wise nodes after a convolution or a product, which its primitive can apply as it writes.
class PostOps {
 public:
  /// `order` is the result's layout. `extents` are those that the primitive sees it with.
  PostOps(const Compiler& compiler, Value result, Ints order, const Ints& extents);

  [[nodiscard]] const dnnl::primitive_attr& attributes() const { return attributes_; }
  /// Absorbs the nodes, and adds the primitive with its destination and their operands among the arguments.
  void add(Compiler& compiler, const dnnl::primitive_desc_base& primitive, Arguments arguments) const;

 private:
  Value result_;
  Ints order_;
  dnnl::primitive_attr attributes_;
  std::vector<const Node*> nodes_;
  /// By argument number. One that is added to in place is the destination.
  std::map<int, Value> addends_;
};

}  // namespace nncv::cpu
