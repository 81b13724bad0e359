#pragma once

#include "formats/text/listing.h"

namespace nncv {

/// A graph of any dialect in Graphviz's language. To keep a large one legible, a run of ops that feed only each other
/// is one box, and constants, with the ops that compute them, are no boxes at all.
std::string drawing(const Graph& graph, const TypeOf& type_of, const std::function<bool(const Value&)>& is_constant);

}  // namespace nncv
