#pragma once

#include "graph/model.h"
#include "graph/sizes/size_set.h"

namespace nncv {

/// What a list of constraints comes to, with those left out that others imply.
class SizeRules {
 public:
  explicit SizeRules(const std::vector<Constraint>& constraints);

  /// A note for each demand, and an error where no size meets them all.
  [[nodiscard]] const Diagnostics& findings() const { return findings_; }

  /// Sizes that meet the rules, each as near above the wanted one as it can be. Nothing if none were found.
  [[nodiscard]] std::optional<Bindings> example(const std::vector<std::pair<std::string, int64_t>>& wanted) const;

 private:
  void add_axis(const std::string& symbol, const std::vector<Constraint>& constraints);
  [[nodiscard]] bool follows_from_axes(const Constraint& constraint) const;
  [[nodiscard]] SizeSet sizes_of(const std::string& symbol) const;

  std::vector<Constraint> constraints_;
  std::map<std::string, SizeSet> axes_;
  Diagnostics findings_;
};

/// The findings for a core graph, and what each of its subgraphs adds to them.
Diagnostics constraint_notes(const Graph& graph);

}  // namespace nncv
