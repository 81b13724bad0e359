#pragma once

#include "graph/sizes/dim.h"

namespace nncv {

/// Something that free sizes must satisfy for a node to work.
struct Constraint {
  enum class Relation { equal, at_least, divisible, broadcastable };

  Dim left;
  Relation relation;
  Dim right;
  Origin origin = {};

  [[nodiscard]] Truth holds(const Bindings& bindings = {}) const;
  /// The same demand with common factors cancelled: 256*N == 256 becomes N == 1.
  [[nodiscard]] Constraint simplified() const;
  [[nodiscard]] std::set<std::string> symbols() const;
  [[nodiscard]] std::string text() const;
};

}  // namespace nncv
