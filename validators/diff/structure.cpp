#include "formats/text/listing.h"
#include "validators/diff/aspects.h"

namespace nncv {
namespace {

std::string text_of(const Attribute* attribute) {
  constexpr int64_t most_shown = 8;
  const auto text = []<class T>(const T& content) -> std::string {
    if constexpr (std::is_same_v<T, Tensor>)
      return preview(content, most_shown);
    else if constexpr (std::is_same_v<T, double>)
      return fmt::format("{:.7g}", content);
    else if constexpr (std::is_same_v<T, Ints> || std::is_same_v<T, Reals> || std::is_same_v<T, Texts>)
      return std::ssize(content) > most_shown ? fmt::format("a list of {}", content.size())
                                              : fmt::format("{}", content);
    else if constexpr (std::is_same_v<T, std::monostate> || std::is_same_v<T, AttributeReference>)
      return "unset";
    else
      return fmt::format("{}", content);
  };
  return attribute == nullptr ? "unset" : std::visit(text, attribute->content);
}

// Text formats keep a float's digits only.
bool is_same(const Attribute* a, const Attribute* b) {
  if (a == nullptr || b == nullptr) return false;
  const auto *real_a = std::get_if<double>(&a->content), *real_b = std::get_if<double>(&b->content);
  if (real_a == nullptr || real_b == nullptr) return *a == *b;
  return fmt::to_string(static_cast<float>(*real_a)) == fmt::to_string(static_cast<float>(*real_b));
}

Texts attribute_changes(const Node& a, const Node& b) {
  std::set<std::string> names;
  for (const Attribute& attribute : concat(a.attributes, b.attributes)) names.insert(attribute.name);
  names.erase("op_callstack");  // Where Paddle's exporter was called from.
  Texts changes;
  for (const std::string& name : names) {
    const Attribute *in_a = find_attribute(a.attributes, name), *in_b = find_attribute(b.attributes, name);
    if (is_same(in_a, in_b)) continue;
    const std::string text_a = text_of(in_a), text_b = text_of(in_b);
    changes.push_back(text_a == text_b ? name + " differs"
                                       : fmt::format("{} is {} in A and {} in B", name, text_a, text_b));
  }
  return changes;
}

std::string label_of(const Value& value) {
  if (!value) return "nothing";
  if (!value.name().empty()) return fmt::format("\"{}\"", value.name());
  return value.is_weight() ? "a constant" : "an inner result";
}

/// Tells whether two operands come from different places. One that a lone node writes is that node's difference.
class Wiring {
 public:
  explicit Wiring(const Matching& matching) : partners_(matching.values) {
    for (const auto& [a, b] : matching.values) settled_.insert({a, b});
  }

  [[nodiscard]] std::optional<std::string> change(const Value& a, const Value& b) const {
    const auto is_settled = [&](const Value& value) { return !value || value.is_weight() || settled_.contains(value); };
    const bool are_weights = a && b && a.is_weight() && b.is_weight();
    const bool are_partners = partners_.contains(a) && partners_.at(a) == b;
    if ((!a && !b) || are_weights || are_partners || (a && b && !(is_settled(a) && is_settled(b)))) return std::nullopt;
    return fmt::format("{} in A and {} in B", label_of(a), label_of(b));
  }

 private:
  const ValueMap<Value>& partners_;
  ValueSet settled_;
};

// One of the user's ops may stand as several core nodes.
Difference lone_node(const Node& node, const Outline& outline, std::string_view side) {
  const bool is_part = std::ranges::count(outline.nodes(), node.origin, &Node::origin) > 1;
  return {node.origin, is_part ? fmt::format("its {} is only in {}", node.op, side) : fmt::format("only in {}", side)};
}

}  // namespace

Differences structure_differences(const Matching& matching, const ValuePairs& outputs) {
  const Wiring wiring(matching);
  Differences found;
  for (const auto& [a, b] : matching.nodes) {
    if (a == nullptr || b == nullptr) {
      found.push_back(a == nullptr ? lone_node(*b, matching.b, "B") : lone_node(*a, matching.a, "A"));
    } else if (a->op != b->op) {
      found.emplace_back(a->origin, fmt::format("it is {} in A and {} in B", a->op, b->op));
    } else {
      for (const std::string& change : attribute_changes(*a, *b)) found.emplace_back(a->origin, change);
      for (const auto& [operand_a, operand_b] : matching.operands(*a, *b))
        if (const auto change = wiring.change(operand_a, operand_b))
          found.emplace_back(a->origin, "it reads " + *change);
    }
  }
  for (const auto& [a, b] : outputs)
    if (const auto change = wiring.change(matching.a.source(a), matching.b.source(b)))
      found.emplace_back(Origin{"output", a.name()}, "it comes from " + *change);
  return found;
}

}  // namespace nncv
