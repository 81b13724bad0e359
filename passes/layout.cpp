#include "passes/layout.h"

#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <set>

#include "graph/ops/properties.h"
#include "graph/ops/slicing.h"
#include "passes/fuse/matcher.h"
#include "passes/simplify/rules.h"

namespace nncv {
namespace {

Ints permutation_of(const Node& transposition) { return AttributeReader(transposition.attributes).integers("perm"); }

/// How an op is told of the axes that it works on.
struct Axial {
  std::string_view op;
  /// The input that lists them. Without one, the attribute `axis` does.
  std::optional<int64_t> list = {};
};

std::optional<Axial> axial(const Node& node) {
  static constexpr auto rows = std::to_array<Axial>({{"Concat"},
                                                     {"DequantizeLinear"},
                                                     {"Gather"},
                                                     {"LogSoftmax"},
                                                     {"Pad", 3},
                                                     {"QuantizeLinear"},
                                                     {"Slice", 3},
                                                     {"Softmax"},
                                                     {"Split"}});
  if (has_trait(node, Trait::reduces)) return Axial{node.op, 1};
  const auto* row = std::ranges::find(rows, node.op, &Axial::op);
  return row != rows.end() ? std::optional(*row) : std::nullopt;
}

/// Such a node ends a region, and gives the axes that are left in their own order.
bool drops_axes(const Node& node) {
  return has_trait(node, Trait::reduces) && !AttributeReader(node.attributes).flag("keepdims");
}

/// Whether it has one axis to speak of beside the batch, as a pooled image has. To transpose it moves nothing.
bool is_slender(const Value& value) {
  return value.has_shape() && value.rank() > 2 && std::ranges::count(drop(value.shape(), 1), 1) >= value.rank() - 2;
}

/// The inputs whose axes meet those of the results.
Values laid_out_inputs(const Node& node) {
  Values inputs = has_trait(node, Trait::elementwise) || node.op == "Concat" ? node.reads() : first(node.inputs, 1);
  std::erase_if(
      inputs, [](const Value& input) { return input.has_shape() && product(input.shape()) == 1 && input.rank() <= 1; });
  return inputs;
}

bool works_in_any_order(const Node& node) {
  const auto how = axial(node);
  if (!how && !has_trait(node, Trait::elementwise)) return false;
  if (!std::ranges::all_of(concat(node.reads(), node.outputs), &Value::has_shape)) return false;
  const int64_t rank = (drops_axes(node) ? node.inputs : node.outputs)[0].rank();
  if (rank < 2) return false;
  if (how && how->list && node.input(*how->list) && node.input(*how->list).known() == nullptr) return false;
  if (AttributeReader(node.attributes).integer("block_size", 0) != 0) return false;
  if (node.op == "Gather" && node.inputs[1].rank() != 1) return false;
  const Values inputs = laid_out_inputs(node);
  const auto fits = [&](const Value& input) { return input.is_weight() || input.rank() == rank; };
  return !inputs.empty() && std::ranges::all_of(inputs, fits);
}

using Region = std::vector<const Node*>;

std::vector<Region> regions_of(const Graph& graph, const Uses& uses) {
  boost::disjoint_sets_with_storage<> sets(graph.nodes.size());
  const auto number = [&](const Node* node) { return static_cast<size_t>(node - graph.nodes.data()); };
  HashSet<const Node*> members;
  for (const Node& node : graph.nodes) {
    if (!works_in_any_order(node)) continue;
    members.insert(&node);
    for (const Value& input : laid_out_inputs(node))
      if (members.contains(uses.writer(input)) && !drops_axes(*uses.writer(input)))
        sets.union_set(number(&node), number(uses.writer(input)));
  }
  std::map<size_t, Region> regions;
  for (const Node& node : graph.nodes)
    if (members.contains(&node)) regions[sets.find_set(number(&node))].push_back(&node);
  return mapped(regions, [](const auto& entry) { return entry.second; });
}

/// Counts the transposes that a region saves by working in each order that its neighbours suggest.
class Savings {
 public:
  Savings(const Region& region, const Uses& uses) : uses_(uses), members_(region.begin(), region.end()) {
    ValueSet seen;
    for (const Node* node : region) {
      for (const Value& input : laid_out_inputs(*node))
        if (!members_.contains(uses.writer(input)) && !input.is_weight() && seen.insert(input).second)
          count_input(input);
      for (const Value& output : drops_axes(*node) ? Values() : node->outputs) count_output(output);
    }
  }

  [[nodiscard]] std::optional<Ints> best_order() const {
    const auto best = std::ranges::max_element(by_order_, {}, [](const auto& entry) { return entry.second; });
    return best != by_order_.end() && best->second + in_any_order_ > 0 ? std::optional(best->first) : std::nullopt;
  }

 private:
  static bool only_measures(const Node* reader) { return reader != nullptr && reader->op == "Shape"; }
  [[nodiscard]] bool is_inside(const Node* reader) const { return members_.contains(reader) || only_measures(reader); }

  void count_input(const Value& input) {
    const Node* source = Matcher(uses_).writer(input, "Transpose");
    const bool is_ours = std::ranges::all_of(uses_.readers(input), std::bind_front(&Savings::is_inside, this));
    if (source == nullptr || !is_ours) --in_any_order_;
    if (source != nullptr) ++by_order_[inverse_of(permutation_of(*source))];
  }

  void count_output(const Value& output) {
    bool is_needed_as_it_is = false;
    for (const Node* reader : uses_.readers(output)) {
      if (reader != nullptr && reader->op == "Transpose")
        ++by_order_[permutation_of(*reader)];
      else if (!only_measures(reader))
        is_needed_as_it_is |= !is_inside(reader) || !std::ranges::contains(laid_out_inputs(*reader), output);
    }
    if (is_needed_as_it_is && !is_slender(output)) --in_any_order_;
  }

  const Uses& uses_;
  HashSet<const Node*> members_;
  int64_t in_any_order_ = 0;
  std::map<Ints, int64_t> by_order_;
};

/// Builds a graph anew with some nodes in other orders. Each transpose that it adds is merged with the one before.
class Reordering {
 public:
  explicit Reordering(HashMap<const Node*, Ints> orders) : orders_(std::move(orders)) {}

  bool operator()(Lowering& op, const Matcher& /*graph*/) {
    const Node& node = op.node();
    if (node.op == "Transpose" && op.input(0).has_shape() && !op.input(0).is_weight()) {
      op.set_output(0, transposed(op, op.input(0), permutation_of(node)));
      return true;
    }
    if (node.op == "Shape") return measure_source(op);
    const auto found = orders_.find(&node);
    if (found == orders_.end()) return false;
    const Ints& order = found->second;
    const Ints back = inverse_of(drops_axes(node) ? order_of_the_rest(order, *reduced_axes(node)) : order);

    Values inputs = op.inputs();
    const Values laid_out = laid_out_inputs(node);
    for (size_t k = 0; k < inputs.size(); ++k)
      if (std::ranges::contains(laid_out, node.inputs[k])) inputs[k] = transposed(op, inputs[k], order);
    Attributes attributes = node.attributes;
    if (const auto how = axial(node)) rename_axes(op, *how, order, inputs, attributes);
    const Values results = op.emit_many(op.output_count(), node.op, inputs, attributes);
    op.set_outputs(mapped(results, [&](const Value& result) { return transposed(op, result, back); }));
    return true;
  }

 private:
  static Value entries_at(Emitter& op, const Value& list, const Ints& positions) {
    return list.known() != nullptr ? constant(picked(list.known()->integers(), positions))
                                   : op.gather(list, constant(positions), 0);
  }

  // A transpose must not stay only to be measured.
  bool measure_source(Lowering& op) const {
    const auto found = sources_.find(op.input(0));
    if (found == sources_.end()) return false;
    const auto& [source, order] = found->second;
    const auto [start, count] = ops::slice_range(source.rank(), op.integer("start"), op.integer("end", INT32_MAX), 1);
    op.set_output(0, entries_at(op, op.emit("Shape", {source}), first(drop(order, start.value()), count.value())));
    return true;
  }

  static Ints order_of_the_rest(Ints order, const Ints& dropped) {
    std::erase_if(order, [&](int64_t axis) { return std::ranges::contains(dropped, axis); });
    return mapped(order, [&](int64_t axis) -> int64_t {
      return std::ranges::count_if(order, [=](int64_t other) { return other < axis; });
    });
  }

  static void rename_axes(Lowering& op, const Axial& how, const Ints& order, Values& inputs, Attributes& attributes) {
    const Ints back = inverse_of(order);
    const int64_t rank = std::ssize(order);
    if (!how.list) return set_attribute(attributes, {"axis", back[op.integer("axis")]});
    if (const Value given = op.optional_input(*how.list)) {
      const Ints axes = picked(back, normalize_axes(given.known()->integers(), rank));
      inputs[*how.list] = constant(Tensor::of(given.dtype(), given.extents(), axes));
    } else if (how.op == "Pad") {
      inputs[1] = entries_at(op, inputs[1], concat(order, picked(iota(rank, 2 * rank), order)));
    } else if (how.op == "Slice") {
      inputs.resize(std::max<size_t>(inputs.size(), 4));
      inputs[3] = constant(Tensor::of(inputs[1].dtype(), inputs[1].extents(), first(back, inputs[1].extents()[0])));
    }
  }

  Value transposed(Emitter& op, Value x, Ints order) {
    if (x.is_weight()) {
      const Ints extents = concat(Ints(order.size() - x.rank(), 1), x.extents());
      return Value::weight(x.name(), x.known()->reshaped(extents).transposed(order));
    }
    if (const auto found = sources_.find(x); found != sources_.end())
      std::tie(x, order) = std::pair(found->second.first, picked(found->second.second, order));
    const Value result = op.transpose(x, order);
    if (result != x) sources_[result] = {x, order};
    return result;
  }

  HashMap<const Node*, Ints> orders_;
  ValueMap<std::pair<Value, Ints>> sources_;
};

/// Regions that share a transpose both count on saving it, so only one of them changes at a time.
void choose_orders(const Graph& graph, HashMap<const Node*, Ints>& orders) {
  const Uses uses(graph);
  HashSet<const Node*> claimed;
  for (const Region& region : regions_of(graph, uses)) {
    Region neighbours;
    for (const Node* node : region) {
      for (const Value& input : node->reads()) neighbours.push_back(uses.writer(input));
      for (const Value& output : node->outputs) std::ranges::copy(uses.readers(output), std::back_inserter(neighbours));
    }
    std::erase_if(neighbours, [](const Node* node) { return node == nullptr || node->op != "Transpose"; });
    if (std::ranges::any_of(neighbours, [&](const Node* node) { return claimed.contains(node); })) continue;
    const auto order = Savings(region, uses).best_order();
    if (!order) continue;
    claimed.insert(neighbours.begin(), neighbours.end());
    for (const Node* node : region) orders[node] = *order;
  }
}

int64_t transposing_cost(const Graph& graph) {
  int64_t count = 0;
  for_each_node(graph,
                [&](const Node& node) { count += node.op != "Transpose" ? 0 : (is_slender(node.outputs[0]) ? 1 : 2); });
  return count;
}

}  // namespace

Ints inverse_of(const Ints& order) {
  Ints inverse(order.size());
  for (size_t k = 0; k < order.size(); ++k) inverse[order[k]] = static_cast<int64_t>(k);
  return inverse;
}

Value transposed_weight(const Value& weight, const Ints& order) {
  const auto load = [stored = *weight.known(), order] { return stored.transient().transposed(order); };
  return Value::weight(weight.name(), Tensor::deferred(weight.dtype(), picked(weight.extents(), order), load));
}

Graph with_fewest_transposes(Graph graph) {
  while (true) {
    HashMap<const Node*, Ints> orders;
    choose_orders(graph, orders);
    for_each_node(graph, [&](const Node& node) {
      for (const Subgraph& subgraph : node.subgraphs) choose_orders(*subgraph.graph, orders);
    });
    if (orders.empty()) return graph;
    Graph reordered = simplifying::without_repetitions(rewrite_matching(graph, Reordering(std::move(orders))));
    if (transposing_cost(reordered) >= transposing_cost(graph)) return graph;
    graph = std::move(reordered);
  }
}

}  // namespace nncv
