#include "validators/probes/domains.h"

#include <ranges>
#include <unordered_map>

#include "graph/ops/properties.h"
#include "graph/walk.h"
#include "validators/checks/foresight.h"
#include "validators/compare.h"

namespace nncv {
namespace {

// For an integer that is a size, an axis or a count.
constexpr double largest_count = 6;
constexpr size_t most_landmarks = 1 << 14, most_constants = 8;

void narrow(Domain& domain, double low, double high) {
  domain.low = std::max(domain.low, low);
  domain.high = std::min(domain.high, high);
}

void mark(Domain& domain, double landmark) {
  domain.tests_for_nan |= std::isnan(landmark);
  if (!std::isnan(landmark) && domain.landmarks.size() < most_landmarks) domain.landmarks.insert(landmark);
}

void absorb(Domain& domain, const Domain& more, bool with_bounds) {
  for (const double landmark : more.landmarks) mark(domain, landmark);
  domain.tests_for_nan |= more.tests_for_nan;
  domain.words = concat(std::move(domain.words), more.words);
  if (with_bounds) {
    narrow(domain, more.low, more.high);
    domain.is_whole |= more.is_whole;
  } else if (more.is_bounded()) {
    mark(domain, more.low);
    mark(domain, more.high);
  }
}

// Other ops have their data first, and then indices, sizes or settings.
bool are_all_data(const Node& node) {
  return has_trait(node, Trait::elementwise) ||
         (has_trait(node, Trait::aligns_operands) && !has_trait(node, Trait::takes_indices));
}

/// Gives the operand for a result and the other operand. There is one for each place of the operand.
using Inverse = double (*)(double result, double other);
const std::map<std::string_view, std::array<Inverse, 2>> inverses = {
    {"Add", {[](double y, double b) { return y - b; }, [](double y, double a) { return y - a; }}},
    {"Sub", {[](double y, double b) { return y + b; }, [](double y, double a) { return a - y; }}},
    {"Mul", {[](double y, double b) { return y / b; }, [](double y, double a) { return y / a; }}},
    {"Div", {[](double y, double b) { return y * b; }, nullptr}},
    {"Neg", {[](double y, double) { return -y; }, nullptr}},
    {"Exp", {[](double y, double) { return std::log(y); }, nullptr}},
    {"Log", {[](double y, double) { return std::exp(y); }, nullptr}},
    {"Sqrt", {[](double y, double) { return y * y; }, nullptr}},
    {"Tanh", {[](double y, double) { return std::atanh(y); }, nullptr}},
    {"Sigmoid", {[](double y, double) { return std::log(y / (1 - y)); }, nullptr}},
};

class DomainFinder {
 public:
  DomainFinder(const Graph& graph, const Bindings& sizes) : foresight_(graph), sizes_(sizes) { visit(graph); }

  Domain& of(const Value& value) { return domains_[value]; }

 private:
  void visit(const Graph& graph) {
    for (const Node& node : graph.nodes | std::views::reverse) {
      for (const Subgraph& subgraph : node.subgraphs) visit(*subgraph.graph);
      if (std::ranges::all_of(node.reads(), [&](const Value& read) { return foresight_.ignores_data(read); })) continue;
      if (has_trait(node, Trait::reads_shape_only)) continue;
      mark_kinks(node);
      bound_operands(node);
      collect_words(node);
      for (const Value& output : node.outputs)
        if (const auto found = domains_.find(output); found != domains_.end()) pass_back(node, Domain(found->second));
    }
  }

  void mark_kinks(const Node& node) {
    for (const Kink& kink : kinks_of(node))
      for (const auto& [subject, level] : {std::pair(kink.subject, kink.level), std::pair(kink.level, kink.subject)})
        if (const auto levels = foresight_.contents(level); levels && levels->dtype() != DType::string)
          for (const double landmark : levels->reals()) mark(of(subject), landmark);

    // A narrower type wraps or rounds the integers that it cannot hold.
    const Value x = node.input(0);
    if (node.op == "Cast" && is_integer(x.dtype()) && node.outputs[0].dtype() != DType::string) {
      const DType to = node.outputs[0].dtype();
      const double limit = is_float(to) ? 2 / precision_of(to) : highest_of(to);
      if (bits_of(to) < bits_of(x.dtype()) && to != DType::boolean) mark(of(x), limit);
    }
  }

  void bound_operands(const Node& node) {
    const bool are_sizes = node.op == "Range" || node.op == "ConstantOfShape" || node.op == "Loop";
    if (has_trait(node, Trait::takes_indices)) return bound_indices(node);
    if (has_trait(node, Trait::recurs)) {
      const int64_t time_axis = AttributeReader(node.attributes).flag("layout") ? 1 : 0;
      return bound(node.input(4), 1, number(node.inputs[0], time_axis));
    }
    if (node.op == "OneHot") {
      const auto depth = foresight_.contents(node.inputs[1]);
      return bound(node.inputs[0], 0, depth ? depth->real() - 1 : largest_count);
    }
    if (!are_sizes && (are_all_data(node) || has_trait(node, Trait::weighs) || !node.subgraphs.empty())) return;
    for (const Value& operand : node.op == "Loop" ? first(node.inputs, 1) : drop(node.inputs, are_sizes ? 0 : 1))
      if (operand && (are_sizes || operand.dtype() == DType::int64 || operand.dtype() == DType::int32))
        bound(operand, node.op == "Range" && operand == node.inputs[2] ? 1 : 0, largest_count);
  }

  void bound_indices(const Node& node) {
    const Value& table = node.inputs[0];
    if (!table.has_shape()) return bound(node.inputs[1], 0, 1);
    for (const int64_t axis : mixed_axes(node)) bound(node.inputs[1], 0, number(table, axis) - 1);
  }

  void bound(const Value& value, double low, double high) {
    if (!value) return;
    narrow(of(value), low, high);
    of(value).is_whole = true;
  }

  // A size that the data decides is taken to be small.
  [[nodiscard]] double number(const Value& value, int64_t axis) const {
    const Dim size = value.has_shape() ? value.dim(axis).substitute(sizes_) : Dim::unknown();
    return size.is_constant() ? static_cast<double>(size.value()) : 2;
  }

  void collect_words(const Node& node) {
    const auto holds_text = [](const Value& value) {
      return value.dtype() == DType::string || value.type().key == DType::string;
    };
    if (std::ranges::none_of(node.reads(), holds_text)) return;
    Texts words;
    const auto add = [&](const Tensor* tensor) {
      if (tensor != nullptr && tensor->dtype() == DType::string) words = concat(words, tensor->values<std::string>());
    };
    for (const Attribute& attribute : node.attributes) {
      add(std::get_if<Tensor>(&attribute.content));
      if (const auto* texts = std::get_if<Texts>(&attribute.content)) words = concat(words, *texts);
    }
    for (const Value& read : node.reads()) add(read.known());
    for (const Value& read : node.reads()) of(read).words = concat(of(read).words, words);
  }

  void pass_back(const Node& node, const Domain& wanted) {
    if (const auto found = inverses.find(node.op); found != inverses.end()) {
      for (size_t k = 0; k < node.inputs.size(); ++k)
        if (found->second[k] != nullptr && !foresight_.ignores_data(node.inputs[k]))
          absorb(of(node.inputs[k]), before_arithmetic(node, k, found->second[k], wanted), true);
      return;
    }
    const bool copies =
        node.op == "Cast" || has_trait(node, Trait::moves_data) || has_trait(node, Trait::keeps_elements);
    // Past an op such as Clip or ReduceMax, bounds no longer hold, but they are still worth a visit.
    const bool picks = (is_exact(node) || has_trait(node, Trait::reduces) || node.op == "Mod") &&
                       node.inputs[0].dtype() == node.outputs[0].dtype();
    if (!copies && !picks) return;
    for (const Value& operand : are_all_data(node) ? node.reads() : first(node.inputs, 1))
      if (operand.dtype() != DType::boolean) absorb(of(operand), wanted, copies);
  }

  // The least and the greatest first, and none if they depend on data.
  Reals values_of(const Value& value) {
    if (!value) return {0, 0};
    Reals values;
    if (const auto tensor = foresight_.contents(value); tensor && tensor->count() > 0) {
      values = tensor->reals();
    } else if (const auto span = is_integer(value.dtype()) ? foresight_.span(value) : std::nullopt) {
      for (const Dim& end : {span->least.substitute(sizes_), span->most.substitute(sizes_)})
        if (end.is_constant()) values.push_back(static_cast<double>(end.value()));
    }
    if (values.empty()) return {};
    const auto [least, most] = std::ranges::minmax(values);
    return concat({least, most}, first(values, most_constants));
  }

  Domain before_arithmetic(const Node& node, size_t k, Inverse inverse, const Domain& wanted) {
    Domain domain{.tests_for_nan = wanted.tests_for_nan};
    const Reals others = values_of(node.input(1 - static_cast<int64_t>(k)));
    // Two operands that both vary share the room.
    if (others.empty() && wanted.is_bounded() && (node.op == "Add" || node.op == "Mul"))
      narrow(domain, 0, node.op == "Add" ? wanted.high / 2 : std::sqrt(std::abs(wanted.high)));
    for (const double other : others)
      for (const double landmark : wanted.landmarks)
        if (const double before = inverse(landmark, other); std::isfinite(before)) mark(domain, before);
    for (const double other : wanted.is_bounded() ? first(others, 2) : Reals()) {
      const double from = inverse(wanted.low, other), to = inverse(wanted.high, other);
      if (std::isfinite(from) && std::isfinite(to)) narrow(domain, std::min(from, to), std::max(from, to));
    }
    const auto is_whole = [](double value) { return value == std::floor(value); };
    domain.is_whole =
        wanted.is_whole && (node.op == "Add" || node.op == "Sub") && std::ranges::all_of(others, is_whole);
    return domain;
  }

  Foresight foresight_;
  const Bindings& sizes_;
  std::unordered_map<Value, Domain> domains_;
};

}  // namespace

std::vector<Domain> domains_of(const Graph& graph, const Bindings& sizes) {
  DomainFinder finder(graph, sizes);
  return mapped(graph.inputs, [&](const Value& input) { return finder.of(input); });
}

}  // namespace nncv
