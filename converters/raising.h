// What the rules of every writer share: their view of a core node, and the one way to decline it.
#pragma once

#include "graph/model.h"

namespace nncv {

/// Declines the node that is being raised, unless a condition holds. It is then decomposed, or else refused. The reason
/// reads as in "a pool with dilations".
void require(bool condition, std::string_view otherwise);

class Raising : public AttributeReader {
 public:
  explicit Raising(const Node& node) : AttributeReader(node.attributes), node_(node) {}

  [[nodiscard]] const Node& node() const { return node_; }
  /// Both are absent where the node has none.
  [[nodiscard]] Value input(int64_t k) const { return node_.input(k); }
  [[nodiscard]] Value output(int64_t k = 0) const { return k < std::ssize(node_.outputs) ? node_.outputs[k] : Value(); }

  /// These decline the node if what they ask for depends on the model's inputs.
  [[nodiscard]] const Tensor& known(int64_t k) const;
  [[nodiscard]] Ints reduced_axes() const;

 private:
  const Node& node_;
};

}  // namespace nncv
