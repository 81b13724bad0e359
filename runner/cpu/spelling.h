#pragma once

#include "graph/emitter.h"

namespace nncv::cpu {

/// Writes coarse, float16 and quantized ops, which have no kernels here, in those that do.
Graph spelled_out(Graph segment);

std::vector<std::string_view> spelled_ops();

struct Spelling : Emitter, AttributeReader {
  Spelling(Builder& builder, const Node& spelled)
      : Emitter(builder, spelled.origin), AttributeReader(spelled.attributes), node(spelled), x(spelled.inputs[0]) {}

  /// A single value, or one for each index along an axis, shaped to broadcast against a tensor of some rank.
  Value along(int64_t axis, int64_t rank, const Value& table);
  Value per_channel(const Value& table) { return along(1, x.rank(), table); }
  /// A weight is converted now.
  Value in_floats(const Value& value);

  const Node& node;
  const Value& x;
};

/// The nodes that `spell` adds, writing the node's own results. There are none if it gives no result.
std::vector<Node> parts_of(const Node& node, const std::function<Values(Spelling&)>& spell);

}  // namespace nncv::cpu
