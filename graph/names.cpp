#include "graph/names.h"

#include <cctype>

namespace nncv {

std::string UniqueNames::claim(const std::string& wanted) {
  std::string name = wanted;
  while (!taken_.emplace(name, 0).second) name = fmt::format("{}_{}", wanted, ++taken_[wanted]);
  return name;
}

ValueNames::ValueNames(const Graph& graph) : names_(graph.nodes.size()) {
  name(graph.inputs, "input");
  name(graph.outputs, "output");
  name_all(graph, false);
  name_all(graph, true);
}

void ValueNames::name_all(const Graph& graph, bool invent) {
  const auto invented = [&](const std::string& name) { return invent ? name : ""; };
  name(graph.inputs, invented("input"));
  name(graph.weights, invented("constant"));
  for (const Node& node : graph.nodes) {
    const std::string prefix = node.origin.node.empty() ? "" : node.origin.node + "/";
    name(node.inputs, invented(prefix + "constant"));
    name(node.outputs, invented(prefix + node.op));
  }
  for (const Node& node : graph.nodes)
    for (const Subgraph& subgraph : node.subgraphs) name_all(*subgraph.graph, invent);
  name(graph.outputs, invented("output"));
}

void ValueNames::name(const Values& values, const std::string& fallback) {
  for (const Value& value : values) {
    if (!value || names_.contains(value)) continue;
    const std::string& wanted = value.name().empty() ? fallback : value.name();
    if (!wanted.empty()) names_[value] = unique_.claim(wanted);
  }
}

std::string SymbolNames::claim(std::string wanted) {
  std::ranges::replace_if(wanted, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  const bool reserved = std::isdigit(wanted[0]) != 0 || wanted == "min" || wanted == "max";
  return unique_.claim(reserved ? "_" + wanted : wanted);
}

Dim SymbolNames::stored(const std::string& spelling) {
  const auto [entry, is_new] = symbols_.try_emplace(spelling);
  if (is_new) entry->second = claim(spelling);
  return Dim::symbol(entry->second);
}

Dim SymbolNames::unnamed(const std::string& input, int64_t axis, bool is_batch) {
  if (!is_batch) return Dim::symbol(claim(fmt::format("{}_{}", input, axis)));
  if (batch_.empty()) batch_ = claim("N");
  return Dim::symbol(batch_);
}

bool SymbolNames::is_usable(const std::string& spelling) {
  return spelling != "None" &&
         std::ranges::any_of(spelling, [](unsigned char letter) { return std::isalpha(letter) != 0; });
}

std::map<std::string, std::string> SymbolNames::spellings() const {
  std::map<std::string, std::string> by_symbol;
  for (const auto& [spelling, symbol] : symbols_)
    if (spelling != symbol) by_symbol[symbol] = spelling;
  return by_symbol;
}

}  // namespace nncv
