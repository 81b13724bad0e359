// For writers whose rules give the format's ops, and around them simpler core ops that are raised in turn.
#pragma once

#include "converters/raising.h"
#include "graph/build/emitter.h"

namespace nncv {

class Speller : public Emitter, public Raising {
 public:
  Speller(Builder& builder, const Node& node);

  /// Whether an output after the first is there.
  [[nodiscard]] bool has_more_outputs() const;
  /// New values with the types of the node's outputs.
  [[nodiscard]] Values results() const;
  /// Emits the node on inputs of wider types, and gives its results in their own.
  Values widened_to(const Values& inputs);
  /// Adds one of the format's own nodes.
  void write(Node node);
  /// Declines the node unless the condition holds. `what` completes "there is no Conv ...".
  void require(bool condition, std::string_view what) const;
  /// All that has been written and emitted.
  std::vector<Node> take_steps();
};

/// Works out a core step now, and not each time that the model runs, if it only rearranges what is known.
void fold_step(const Node& node);

/// Whether all of a node's results are known, so that it need not be written.
bool is_settled(const Node& node);

}  // namespace nncv
