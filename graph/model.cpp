#include "graph/model.h"

namespace nncv {

Values Node::reads() const {
  Values values = concat(inputs, captures);
  std::erase(values, Value());
  return values;
}

const Graph& Node::subgraph(std::string_view subgraph_name) const {
  const auto found = std::ranges::find(subgraphs, subgraph_name, &Subgraph::name);
  if (found == subgraphs.end()) fail(code::bad_attribute, "the subgraph \"{}\" is missing", subgraph_name);
  return *found->graph;
}

}  // namespace nncv
