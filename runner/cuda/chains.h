// Gathers element-wise nodes into the chains that kernels end in; see kernels/chain.h.
#pragma once

#include "runner/cuda/compiler.h"

namespace nncv::cuda {

/// A chain's step, while its operand is still a value. With none, it takes `constant`.
struct Link {
  Function function;
  Value operand = {};
  float constant = 0, parameter = 0;
  bool is_swapped = false, saves = false, reads_saved = false;
};
using Links = std::vector<Link>;

/// The steps that make an element-wise node's result from one of its inputs. Nothing for any other node.
std::optional<Links> links_of(const Node& node, int64_t input);

/// What can be done to a result before it is stored.
struct Tail {
  Links links;
  Value result;
  std::vector<const Node*> nodes = {};

  /// A node's own steps up to its result, then those of the nodes that follow, as far as nothing else needs the values
  /// between them.
  static Tail of(const Compiler& compiler, const Value& result, Links own = {});
  /// Says that these nodes are done, and where their result is.
  void settle(Compiler& compiler, const View& view) const;
};

/// Adds a kernel that ends in a chain. Its own operands have the result's extents.
void launch_chain(Compiler& compiler, std::string_view kernel, const Links& links, const View& result,
                  const Views& operands, std::function<Launch(const Chain&, const Sweep&)> make);

/// Adds a chain by itself. With no links it copies. `x` is broadcast, and may be `result` itself.
void launch_map(Compiler& compiler, const View& x, const View& result, const Links& links = {});
View copied(Compiler& compiler, const View& x, const Ints& order, DType dtype);
/// A copy only where strides cannot say it.
View reshaped(Compiler& compiler, const View& x, const Ints& extents);

/// A copy with `filler` around it. `pads` lists all beginnings, then all ends.
View padded(Compiler& compiler, const View& x, const Ints& order, const Ints& pads, const View& filler);

/// A list with an element for each channel, as a value that broadcasts along the second axis of `image`.
Value per_channel(Compiler& compiler, const Value& list, const Value& image);

}  // namespace nncv::cuda
