#pragma once

#include "graph/build/emitter.h"

namespace nncv {

class Translator;

/// What a rule sees of the one node that it turns into core nodes. The node is of a file's dialect, or is itself core
/// when one core graph is rewritten into another. Inputs are the new graph's values, with their shapes inferred.
///
/// An attribute that the rule never reads is an error, so nothing in a file is silently passed over.
class Lowering : public Emitter, public AttributeReader {
 public:
  Lowering(Translator& translator, const Graph& graph, const Node& node);

  [[nodiscard]] const Node& node() const { return node_; }
  /// The graph that the node is in.
  [[nodiscard]] const Graph& graph() const { return graph_; }
  /// The version of the node's dialect, such as its ONNX opset.
  [[nodiscard]] int64_t version() const;

  [[nodiscard]] Value input(int64_t k) const;
  /// Absent where the node has no such input.
  [[nodiscard]] Value optional_input(int64_t k) const { return translated(node_.input(k)); }
  [[nodiscard]] Values inputs() const;
  [[nodiscard]] Value input(std::string_view slot) const;
  [[nodiscard]] Value optional_input(std::string_view slot) const;
  [[nodiscard]] Values inputs(std::string_view slot) const;
  /// What any value of the old graph has become so far.
  [[nodiscard]] Value translated(const Value& old) const;

  /// An axis attribute of `x`, not negative.
  [[nodiscard]] int64_t axis(std::string_view name, const Value& x, std::optional<int64_t> absent = {}) const;

  [[nodiscard]] int64_t output_count() const { return std::ssize(node_.outputs); }
  /// The old graph's outputs in a slot, with the types that the file declares.
  [[nodiscard]] Values declared(std::string_view slot) const;
  /// An output that the node lacks is passed over. One that is never set is an error only if something reads it.
  void set_output(int64_t k, const Value& value);
  void set_outputs(const Values& values);
  void set_output(std::string_view slot, const Value& value) { set_outputs(slot, {value}); }
  void set_outputs(std::string_view slot, const Values& values);

  /// Makes the node one core node, with its subgraphs, these attributes and all those that have not been read.
  void become(std::string_view op, Values inputs, const Attributes& attributes = {});
  /// The same with nothing changed, but that an If whose condition is known becomes the branch that it takes.
  void copy();

  /// Copies a core node without building its subgraphs anew. They go on using the old graph's values, for which the
  /// copy's captures stand in the order of `captures_of`.
  void copy_unopened();
  /// Keeps the node as it is: see `is_carried`. Its outputs get the types of `meanings`, which are what it was lowered
  /// to, or else those that they have.
  void carry(Values meanings = {});

  using Emitter::body;
  /// A graph of the old dialect as a subgraph. It must outlive the call that takes the result.
  [[nodiscard]] Body body(std::string name, const Graph& graph) const;
  /// Lowers a graph of the old dialect in place, and returns its outputs.
  Values inline_graph(const Graph& graph, const Values& inputs);

  void warn(Code code, std::string message) const;

 private:
  void bind(const Value& old, const Value& value);

  Translator& translator_;
  const Graph& graph_;
  const Node& node_;
};

using Rule = std::function<void(Lowering&)>;

}  // namespace nncv
