#include "graph/walk.h"

#include <queue>
#include <ranges>

namespace nncv {
namespace {

// Unlike a set of values, it counts no references, and so never touches them.
using Identities = HashSet<const void*>;

void add(Identities& set, const Values& values) {
  for (const Value& value : values) set.insert(value.identity());
}

Values distinct(const Values& values) {
  Identities seen;
  Values kept;
  for (const Value& value : values)
    if (seen.insert(value.identity()).second) kept.push_back(value);
  return kept;
}

// Follows unfinished writers back from a node that could not be placed, until one comes round again.
[[noreturn]] void report_cycle(const Graph& graph, const ValueMap<size_t>& writers, const Ints& waiting_for) {
  size_t at = std::ranges::find_if(waiting_for, [](int64_t count) { return count > 0; }) - waiting_for.begin();
  std::map<size_t, int64_t> visited;
  Texts path;
  while (visited.emplace(at, std::ssize(path)).second) {
    for (const Value& value : graph.nodes[at].reads()) {
      const auto writer = writers.find(value);
      if (writer == writers.end() || waiting_for[writer->second] == 0) continue;
      path.push_back(value.name());
      at = writer->second;
      break;
    }
  }
  const std::string message = fmt::format("the values {} need each other in a cycle", drop(path, visited[at]));
  throw Error({{Severity::error, code::cycle, message, graph.nodes[at].origin}});
}

}  // namespace

void for_each_node(const Graph& graph, const std::function<void(const Node&)>& visit) {
  for (const Node& node : graph.nodes) {
    visit(node);
    for (const Subgraph& subgraph : node.subgraphs) for_each_node(*subgraph.graph, visit);
  }
}

int64_t node_count(const Graph& graph) {
  int64_t count = 0;
  for_each_node(graph, [&](const Node&) { ++count; });
  return count;
}

Values weights_of(const Graph& graph) {
  Values weights;
  const auto collect = [&](const Values& values) {
    for (const Value& value : values)
      if (value && value.is_weight()) weights.push_back(value);
  };
  for_each_node(graph, [&](const Node& node) {
    collect(node.inputs);
    for (const Subgraph& subgraph : node.subgraphs) collect(subgraph.graph->outputs);
  });
  collect(graph.outputs);
  return distinct(weights);
}

Values free_values(const Graph& graph) {
  Identities defined;
  add(defined, graph.inputs);
  Values used;
  for (const Node& node : graph.nodes) {
    add(defined, node.outputs);
    std::ranges::copy(node.reads(), std::back_inserter(used));
  }
  used = concat(std::move(used), graph.outputs);
  std::erase_if(used,
                [&](const Value& value) { return !value || value.is_weight() || defined.contains(value.identity()); });
  return distinct(used);
}

Values captures_of(const std::vector<Subgraph>& subgraphs) {
  Values captures;
  for (const Subgraph& subgraph : subgraphs) captures = concat(captures, free_values(*subgraph.graph));
  return distinct(captures);
}

void change_each_graph(Graph& graph, const std::function<void(Graph&)>& change) {
  for (Node& node : graph.nodes) {
    for (Subgraph& subgraph : node.subgraphs) {
      Graph inner = *subgraph.graph;
      change_each_graph(inner, change);
      subgraph.graph = std::make_shared<const Graph>(std::move(inner));
    }
    if (!node.subgraphs.empty()) node.captures = captures_of(node.subgraphs);
  }
  change(graph);
}

void substitute(Graph& graph, const ValueMap<Value>& substitutes) {
  const auto substitute_in = [&](Values& values) {
    for (Value& value : values)
      if (const auto found = substitutes.find(value); found != substitutes.end()) value = found->second;
  };
  change_each_graph(graph, [&](Graph& one) {
    for (Node& node : one.nodes) substitute_in(node.inputs);
    substitute_in(one.outputs);
    std::erase_if(one.inputs, [&](const Value& input) { return substitutes.contains(input); });
    std::erase_if(one.weights, [&](const Value& weight) { return substitutes.contains(weight); });
  });
}

void prune(Graph& graph, const std::function<bool(const Node&)>& keep) {
  Identities needed(graph.nodes.size());
  add(needed, graph.outputs);
  const auto is_needed = [&](const Value& value) { return needed.contains(value.identity()); };
  auto kept = graph.nodes.end();
  for (Node& node : graph.nodes | std::views::reverse) {
    if (std::ranges::none_of(node.outputs, is_needed) && !(keep && keep(node))) continue;
    add(needed, node.reads());
    if (&*--kept != &node) *kept = std::move(node);
  }
  graph.nodes.erase(graph.nodes.begin(), kept);
}

bool sort_nodes(Graph& graph) {
  const size_t count = graph.nodes.size();
  ValueMap<size_t> writers(count);
  for (size_t k = 0; k < count; ++k)
    for (const Value& output : graph.nodes[k].outputs) writers.emplace(output, k);
  const auto comes_too_soon = [&](size_t k) {
    return std::ranges::any_of(graph.nodes[k].reads(), [&](const Value& value) {
      const auto writer = writers.find(value);
      return writer != writers.end() && writer->second >= k;
    });
  };
  if (std::ranges::none_of(std::views::iota(0UZ, count), comes_too_soon)) return false;

  std::vector<std::vector<size_t>> readers(count);
  Ints waiting_for(count);
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t k = 0; k < count; ++k) {
    for (const Value& value : graph.nodes[k].reads()) {
      const auto writer = writers.find(value);
      if (writer == writers.end()) continue;
      readers[writer->second].push_back(k);
      ++waiting_for[k];
    }
    if (waiting_for[k] == 0) ready.push(k);
  }

  std::vector<size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const size_t reader : readers[order.back()])
      if (--waiting_for[reader] == 0) ready.push(reader);
  }
  if (order.size() < count) report_cycle(graph, writers, waiting_for);
  graph.nodes = mapped(order, [&](size_t k) { return std::move(graph.nodes[k]); });
  return true;
}

Uses::Uses(const Graph& graph) : entries_(graph.nodes.size()) {
  for (const Node& node : graph.nodes) {
    for (const Value& output : node.outputs) entries_[output].writer = &node;
    for (const Value& value : node.reads()) entries_[value].readers.push_back(&node);
  }
  for (const Value& output : graph.outputs) entries_[output].readers.push_back(nullptr);
}

const Uses::Entry& Uses::entry(const Value& value) const {
  static const Entry unused;
  const auto found = entries_.find(value);
  return !value || found == entries_.end() ? unused : found->second;
}

const Node* Uses::writer(const Value& value) const { return entry(value).writer; }

std::span<const Node* const> Uses::readers(const Value& value) const {
  const auto& nodes = entry(value).readers;
  return {nodes.data(), nodes.size()};
}

const Node* Uses::only_reader(const Value& value) const {
  const auto nodes = readers(value);
  return nodes.size() == 1 ? nodes.front() : nullptr;
}

}  // namespace nncv
