// An axis that `--shape` declares dynamic must not be written so while the graph still pins it.
#pragma once

#include "converters/interface.h"

namespace nncv {

/// The symbols in the shapes of the inputs that these settings have been applied to.
std::set<std::string> freed_symbols(const Model& model, const std::vector<ShapeSetting>& settings);

/// Those for which a core graph's constraints leave only one size.
std::set<std::string> pinned_among(const std::set<std::string>& symbols, const Graph& graph);

/// Does nothing if there are none.
void refuse_pinned(const std::set<std::string>& symbols, const Graph& graph);

}  // namespace nncv
