#include "validators/probes/sizes.h"

#include "graph/walk.h"

namespace nncv {
namespace {

constexpr int64_t required = 1000, preferred = 1;

bool is_broken(const Constraint& constraint, const Bindings& sizes) try {
  return constraint.holds(sizes) == Truth::no;
} catch (const Error&) {
  return true;  // A size overflows, or is divided by 0.
}

// The nearest above come first, since larger tensors show more.
Ints sizes_around(int64_t wished) {
  constexpr int64_t reach = 512;
  Ints below = iota(std::max<int64_t>(wished - reach, 1), wished);
  std::ranges::reverse(below);
  return concat(concat(iota(wished, wished + reach), below), {576, 640, 768, 1024, 2048, 4096, 16000});
}

}  // namespace

SizeChooser::SizeChooser(const Graph& graph, Bindings given, const Bindings& stated) : defined_(std::move(given)) {
  std::set<std::string> known;
  for (const Value& input : graph.inputs) {
    for (int64_t axis = 0; input.has_shape() && axis < input.rank(); ++axis) {
      if (input.dim(axis).depends_on_data()) continue;
      for (const std::string& symbol : input.dim(axis).symbols()) {
        if (!known.insert(symbol).second) continue;
        free_.push_back(symbol);
        if (axis == 0 || symbol == "N" || symbol.contains("batch")) batches_.insert(symbol);
      }
    }
  }
  for (const auto& [symbol, size] : stated)
    if (known.contains(symbol) && std::ranges::includes(known, size.symbols()))
      learn_relation({Dim::symbol(symbol), Constraint::Relation::equal, size});
  collect_demands(graph);
  std::erase_if(free_, [&](const std::string& symbol) { return defined_.contains(symbol); });

  for (int64_t k = 0; k < std::ssize(demands_); ++k) {
    Constraint& constraint = demands_[k].constraint;
    constraint = {in_free_symbols(constraint.left), constraint.relation, in_free_symbols(constraint.right)};
    if (constraint.holds() != Truth::unknown) continue;
    for (const std::string& symbol : constraint.symbols()) demands_on_[symbol].push_back(k);
  }
}

void SizeChooser::collect_demands(const Graph& graph) {
  using enum Constraint::Relation;
  const auto add = [&](const std::vector<Constraint>& constraints, int64_t weight) {
    for (const Constraint& constraint : constraints) {
      demands_.emplace_back(constraint, weight);
      // Two feature maps can fit by luck, if one has shrunk to a single pixel.
      if (constraint.relation == broadcastable && !constraint.left.is_constant() && !constraint.right.is_constant())
        demands_.push_back({{constraint.left, equal, constraint.right}, preferred});
    }
  };
  add(graph.constraints, required);
  for_each_node(graph, [&](const Node& node) {
    for (const Subgraph& subgraph : node.subgraphs) add(subgraph.graph->constraints, preferred);
  });
  // Of two lower bounds on an axis, the one that adds more sizes is the one to meet.
  std::multimap<size_t, const Constraint*, std::greater<>> ties;
  for (const Demand& demand : demands_) ties.emplace(demand.constraint.symbols().size(), &demand.constraint);
  for (const auto& [count, tie] : ties)
    if (count > 1) learn_relation(*tie);
  // A result with no elements would show nothing.
  for (const Dim& size : dynamic_sizes(graph))
    if (size.bounds().low < 1) demands_.push_back({{size, at_least, 1}, preferred});
}

// An axis that must be as long as some others together, or at least that long, is given just that length.
void SizeChooser::learn_relation(const Constraint& constraint) {
  if (constraint.relation == Constraint::Relation::divisible) return;
  const Dim left = in_free_symbols(constraint.left), right = in_free_symbols(constraint.right), excess = left - right;
  if (left.is_constant() || right.is_constant() || excess.depends_on_data()) return;
  for (const int64_t sign : {-1, 1}) {
    if (sign < 0 && constraint.relation == Constraint::Relation::at_least) continue;
    for (const std::string& symbol : excess.symbols()) {
      const Dim meaning = Dim::symbol(symbol) - (excess * sign);
      if (meaning.is_constant() || meaning.symbols().contains(symbol) || meaning.bounds().low < 1) continue;
      defined_[symbol] = meaning;
      return;
    }
  }
}

Dim SizeChooser::in_free_symbols(Dim size) const {
  const auto is_defined = [&](const std::string& symbol) { return defined_.contains(symbol); };
  while (std::ranges::any_of(size.symbols(), is_defined)) size = size.substitute(defined_);
  return size;
}

Bindings SizeChooser::wish(int64_t batch, int64_t first, int64_t step) const {
  constexpr int64_t most_distinct = 6;
  Bindings sizes;
  int64_t others = 0;
  for (const std::string& symbol : free_)
    sizes[symbol] = is_batch(symbol) ? batch : first + (step * (others++ % most_distinct));
  return sizes;
}

Bindings SizeChooser::granted(Bindings wished) const {
  const auto improve_each = [&] {
    for (int round = 0; round < 2; ++round)
      for (const bool batches : {false, true})
        for (const std::string& symbol : free_)
          if (is_batch(symbol) == batches && demands_on_.contains(symbol))
            improve({symbol}, demands_on_.at(symbol), wished);
  };
  improve_each();
  if (const Ints all = iota(0, std::ssize(demands_)); faults(all, wished) >= required) {
    Texts others = free_;
    std::erase_if(others, [&](const std::string& symbol) { return is_batch(symbol); });
    if (others.size() > 1) improve(others, all, wished);
    improve_each();
  }
  return completed(std::move(wished));
}

Bindings SizeChooser::completed(Bindings sizes) const {
  for (const auto& [symbol, meaning] : defined_) sizes[symbol] = in_free_symbols(meaning).substitute(sizes);
  return sizes;
}

int64_t SizeChooser::faults(const Ints& demands, const Bindings& sizes, int64_t enough) const {
  int64_t total = 0;
  for (auto k = demands.begin(); k != demands.end() && total < enough; ++k)
    total += is_broken(demands_[*k].constraint, sizes) ? demands_[*k].weight : 0;
  return total;
}

// Gives some symbols the one size that breaks the fewest of these demands.
void SizeChooser::improve(const Texts& symbols, const Ints& demands, Bindings& sizes) const {
  int64_t fewest = faults(demands, sizes);
  if (fewest == 0) return;
  const Ints before = mapped(symbols, [&](const std::string& symbol) { return sizes.at(symbol).value(); });
  std::multiset<int64_t> taken;
  for (const std::string& symbol : free_) taken.insert(sizes.at(symbol).value());
  Ints candidates = sizes_around(before[0]);
  if (taken.count(before[0]) == 1)
    std::ranges::stable_partition(candidates, [&](int64_t size) { return !taken.contains(size); });

  Ints best = before;
  for (auto size = candidates.begin(); size != candidates.end() && fewest > 0; ++size) {
    for (const std::string& symbol : symbols) sizes[symbol] = *size;
    if (const int64_t count = faults(demands, sizes, fewest); count < fewest)
      std::tie(best, fewest) = std::pair(Ints(symbols.size(), *size), count);
  }
  for (size_t k = 0; k < symbols.size(); ++k) sizes[symbols[k]] = best[k];
}

std::vector<Dim> dynamic_sizes(const Graph& graph) {
  std::vector<Dim> sizes;
  HashSet<std::string> seen;
  for_each_node(graph, [&](const Node& node) {
    for (const Value& output : node.outputs)
      for (const Dim& size : output.has_shape() ? output.shape() : Shape())
        if (!size.is_constant() && !size.depends_on_data() && seen.insert(size.text()).second) sizes.push_back(size);
  });
  return sizes;
}

}  // namespace nncv
