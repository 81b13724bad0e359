#include "jobs/page/facts.h"

#include "converters/lower.h"
#include "formats/text/constants.h"
#include "formats/text/listing.h"
#include "graph/names.h"
#include "graph/ops/properties.h"
#include "graph/walk.h"
#include "jobs/info.h"
#include "jobs/page/folding.h"
#include "validators/checks/check.h"

namespace nncv::page {
namespace {

using Key = std::pair<std::string, std::string>;

Key key_of(const Origin& origin) { return {origin.op, origin.node}; }

Json spread_of(const Tensor& weight) {
  constexpr int64_t bins = 32, fewest = 9;
  if (weight.count() < fewest || (!is_float(weight.dtype()) && !is_integer(weight.dtype())))
    return {{"values", preview(weight, fewest)}};
  std::vector<float> numbers = weight.transient().values<float>();
  const auto odd = static_cast<int64_t>(std::erase_if(numbers, [](float number) { return !std::isfinite(number); }));
  if (numbers.empty()) return {{"notFinite", odd}};
  const auto [low, high] = std::ranges::minmax(numbers);
  const double bins_per_unit = high > low ? bins / (double{high} - low) : 0;
  Ints counts(bins);
  for (const double number : numbers) ++counts[std::min<int64_t>((number - low) * bins_per_unit, bins - 1)];
  return {{"low", low}, {"high", high}, {"counts", counts}, {"notFinite", odd}};
}

class Survey {
 public:
  Survey(const Model& model, const std::optional<Measure>& measure)
      : model_(model), lowered_(lower(model)), names_(model.graph) {
    for_each_node(lowered_.graph,
                  [&](const Node& node) { macs_[key_of(node.origin)] += typical(multiply_adds(node)); });
    for_each_node(lowered_.graph, [&](const Node& node) { note_inner_types(node); });
    const Json whole = add(model.graph, "");
    facts = {{"title", Path(model.files.at(0)).filename().string()},
             {"format", model.format},
             {"edges", edges_},
             {"whole", whole},
             {"findings", Json::array()},
             {"assumesSizes", assumes_sizes_}};
    for (const Diagnostic& found : check(model, {}))
      facts["findings"].push_back(
          {{"severity", name_of(found.severity)}, {"text", found.text()}, {"node", node_for(found.origin)}});
    if (measure) add(*measure);
    facts["nodes"] = std::move(nodes_);
  }

  Json facts;

 private:
  double typical(const Dim& count) {
    const Bindings sizes = typical_sizes(count, lowered_.graph.inputs);
    assumes_sizes_ |= !sizes.empty();
    const Dim fixed = count.substitute(sizes);
    return fixed.is_constant() ? static_cast<double>(fixed.value()) : 0;
  }

  /// Lowering keeps the values of subgraphs only by their names, which need not be unique.
  void note_inner_types(const Node& node) {
    for (const Subgraph& inner : node.subgraphs) {
      Values defined = inner.graph->inputs;
      for (const Node& part : inner.graph->nodes) defined = concat(std::move(defined), part.outputs);
      for (const Value& value : defined)
        if (value && inner_types_.try_emplace(value.name(), value.type()).first->second != value.type())
          inner_types_[value.name()] = Type();
    }
  }

  [[nodiscard]] Type type_of(const Value& value) const {
    const bool is_inner = !lowered_.values.contains(value) && !value.is_weight() && !value.name().empty() &&
                          inner_types_.contains(value.name());
    return is_inner ? inner_types_.at(value.name()) : inferred_type(lowered_, value);
  }

  [[nodiscard]] Json node_for(const Origin& origin) const {
    const auto found = by_origin_.find(key_of(origin));
    return found == by_origin_.end() ? Json() : Json(found->second);
  }

  void add(const Measure& measure) {
    const std::string name = measure.kind == Measure::Kind::error ? "error" : "milliseconds";
    facts["measure"] = name;
    facts["focus"] = measure.focus ? node_for(*measure.focus) : Json();
    for (const auto& [origin, value] : measure.values) {
      const Json number = node_for(origin);
      if (number.is_null()) continue;
      Json& node = nodes_[number.get<size_t>()];
      const double before = node.value(name, 0.0);
      node[name] = measure.kind == Measure::Kind::error ? std::max(before, value) : before + value;
    }
  }

  /// Null for a value that depends on the inputs, or that could not be lowered.
  [[nodiscard]] const Tensor* contents_of(const Value& value) const {
    const auto found = lowered_.values.find(value);
    return (value.is_weight() || found == lowered_.values.end() ? value : found->second).known();
  }

  [[nodiscard]] bool is_constant(const Value& value) const {
    return contents_of(value) != nullptr || std::ranges::contains(model_.unfilled, value);
  }

  Json described(const Value& value) { return {{"name", names_(value)}, {"type", type_of(value).text()}}; }

  int64_t add_node(Json node, const Values& reads, const Values& writes) {
    const int64_t number = std::ssize(nodes_);
    for (const Value& value : reads) {
      if (!writers_.contains(value)) continue;
      const Type type = type_of(value);
      edges_.push_back({writers_.at(value), number, type.shape ? fmt::format("{}", *type.shape) : "[...]"});
    }
    for (const Value& value : writes)
      if (value) writers_[value] = number;
    nodes_.push_back(std::move(node));
    return number;
  }

  Json port(std::string_view kind, const Value& value) {
    const Json node = {
        {"op", kind}, {"name", names_(value)}, {"isPort", true}, {"outputs", Json::array({described(value)})}};
    return kind == "input" ? add_node(node, {}, {value}) : add_node(node, {value}, {});
  }

  Json described(const Node& node) {
    constexpr int longest_attribute = 300;
    Json own = {{"op", node.op},
                {"name", node.origin.node},
                {"macs", std::exchange(macs_[key_of(node.origin)], 0)},
                {"parameters", 0}};
    for (const Attribute& attribute : node.attributes)
      own["attributes"].push_back(Json::array(
          {attribute.name, fmt::format("{:.{}}", text::attribute_text(attribute.content), longest_attribute)}));
    for (const Value& input : node.inputs) {
      if (!input) continue;
      Json& entry = own["inputs"].emplace_back(described(input));
      const Type type = type_of(input);
      if (const Tensor* contents = contents_of(input))
        entry.update(spreads_.contains(input) ? spreads_.at(input) : spread_of(*contents));
      if (is_constant(input) && type.is_fixed() && spreads_.try_emplace(input, entry).second &&
          product(*type.shape) != 1)
        own["parameters"] = own["parameters"].get<int64_t>() + product(*type.shape).value();
    }
    for (const Value& output : node.outputs)
      if (output) own["outputs"].push_back(described(output));
    return own;
  }

  /// A node, or a block of it and its subgraphs.
  Json add(const Node& node) {
    Json parts = Json::array();
    Values reads = node.inputs;
    for (const Subgraph& inner : node.subgraphs) {
      parts.push_back(add(*inner.graph, inner.name));
      reads = concat(std::move(reads), inner.graph->outputs);
    }
    const int64_t number = add_node(described(node), reads, node.outputs);
    by_origin_.try_emplace(key_of(node.origin), number);
    if (parts.empty()) return number;
    std::erase_if(parts.get_ref<Json::array_t&>(), [](const Json& part) { return part["items"].empty(); });
    parts.push_back(number);
    return {{"label", node.op}, {"items", parts}};
  }

  Json add(const Graph& graph, const std::string& label) {
    Parts parts;
    for (const Value& input : graph.inputs)
      if (!is_constant(input)) parts.inputs.push_back(port("input", input));
    ValueMap<int64_t> steps;
    for (const Node& node : graph.nodes) {
      const auto is_idle = [&](const Value& output) { return !output || is_constant(output); };
      if (!node.outputs.empty() && std::ranges::all_of(node.outputs, is_idle) && !has_effect(node)) continue;
      blocks::Step step{node.op, blocks::scope_of(node), {}, false};
      for (const Value& input : node.reads()) {
        if (steps.contains(input)) step.reads.push_back(steps.at(input));
        step.has_weights |= input.is_weight() && is_float(input.dtype()) && input.known()->count() > 1;
      }
      for (const Value& output : node.outputs) steps[output] = std::ssize(parts.steps);
      parts.steps.push_back(std::move(step));
      parts.items.push_back(add(node));
    }
    for (const Value& output : &graph == &model_.graph ? graph.outputs : Values())
      parts.outputs.push_back(port("output", output));
    return folded(parts, label);
  }

  const Model& model_;
  Translation lowered_;
  ValueNames names_;
  std::map<Key, double> macs_;
  std::map<Key, int64_t> by_origin_;
  std::map<std::string, Type> inner_types_;
  ValueMap<int64_t> writers_;
  ValueMap<Json> spreads_;
  Json nodes_ = Json::array(), edges_ = Json::array();
  bool assumes_sizes_ = false;
};

}  // namespace

Json facts_of(const Model& model, const std::optional<Measure>& measure) { return Survey(model, measure).facts; }

}  // namespace nncv::page
