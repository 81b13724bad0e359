#pragma once

#include "graph/base/tables.h"
#include "graph/model.h"

namespace nncv {

/// Hands out names, none twice.
class UniqueNames {
 public:
  /// `wanted`, or that with a number added.
  std::string claim(const std::string& wanted);

 private:
  HashMap<std::string, int64_t> taken_;
};

/// A name for every value of a graph and its subgraphs, no two alike. Inputs and outputs keep theirs first, then other
/// values that have one; the rest are called after the node that makes or uses them.
class ValueNames {
 public:
  explicit ValueNames(const Graph& graph);

  /// Empty for an absent value.
  [[nodiscard]] std::string operator()(const Value& value) const { return value ? names_.at(value) : ""; }

 private:
  void name_all(const Graph& graph, bool invent);
  void name(const Values& values, const std::string& fallback);

  UniqueNames unique_;
  ValueMap<std::string> names_;
};

/// Turns the free axes that a file declares into symbols, which are identifiers.
class SymbolNames {
 public:
  /// The symbol for a stored name. The same name always gives the same symbol.
  Dim stored(const std::string& spelling);
  /// A symbol for an input's axis that has no name: N for the batch, else as in x_2.
  Dim unnamed(const std::string& input, int64_t axis, bool is_batch);

  /// Whether a stored name stands for one size, and is not merely a way to say "free".
  static bool is_usable(const std::string& spelling);
  /// The stored names that differ from their symbols, by symbol.
  [[nodiscard]] std::map<std::string, std::string> spellings() const;

 private:
  std::string claim(std::string wanted);

  UniqueNames unique_;
  std::map<std::string, std::string> symbols_;
  std::string batch_;
};

}  // namespace nncv
