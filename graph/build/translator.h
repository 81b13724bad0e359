#pragma once

#include "graph/base/tables.h"
#include "graph/build/lowering.h"

namespace nncv {

/// A graph of any dialect, turned into core as far as its faults allowed.
struct Translation {
  /// Whole only if there are no errors.
  Graph graph;
  /// All independent faults. A node that reads from a faulty one is passed over in silence.
  Diagnostics diagnostics;
  /// What each value of the old graph last became.
  ValueMap<Value> values;
};

struct TranslationOptions {
  Rule rule;
  Evaluate evaluate;
  /// In place of the types that the graph's inputs have, if any are given.
  std::vector<Type> input_types = {};
  std::map<std::string, int64_t> versions = {};
  /// Whether to warn where the old graph's types clash with the inferred ones.
  bool checks_declarations = false;
};

/// Applies a rule to each node in turn. Lowering a file and every core-to-core pass work this way.
Translation translate(const Graph& graph, const TranslationOptions& options);

/// The same for a core graph that is expected to stay sound: errors are thrown, and unused nodes dropped.
Graph rewrite(const Graph& graph, const TranslationOptions& options);

/// The state of translating one graph. A subgraph gets a translator of its own, which sees the outer one's values.
class Translator {
 public:
  Translator(const TranslationOptions& options, Diagnostics& diagnostics, Builder& builder)
      : options_(options), diagnostics_(diagnostics), builder_(builder) {}
  Translator(const Translator& outer, Builder& builder);

  /// Builds the whole of a new graph.
  Graph translate(const Graph& graph, const std::vector<Type>& input_types);
  /// Adds a graph's nodes to the one being built, and returns its outputs.
  Values append(const Graph& graph, const Values& inputs);

  [[nodiscard]] Value find(const Value& old) const;
  void bind(const Value& old, const Value& value, const Origin& origin);
  void report(Diagnostic diagnostic);

  [[nodiscard]] Builder& builder() const { return builder_; }
  [[nodiscard]] int64_t version_of(const std::string& dialect) const;
  ValueMap<Value> take_values() { return std::move(values_); }

 private:
  void lower(const Graph& graph, const Node& node);
  template <class Step>
  bool attempt(const Origin& origin, Step step);

  const TranslationOptions& options_;
  Diagnostics& diagnostics_;
  Builder& builder_;
  const Translator* outer_ = nullptr;
  int depth_ = 0;
  ValueMap<Value> values_;
  /// Outputs of faulty nodes, and outputs that a rule did not set.
  ValueSet lost_;
  ValueMap<Origin> left_out_;
};

}  // namespace nncv
