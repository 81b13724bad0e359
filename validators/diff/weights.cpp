#include "validators/diff/aspects.h"

namespace nncv {
namespace {

// The same for any arrangement of the same numbers.
size_t fingerprint(const Value& weight) {
  const Tensor& tensor = *weight.known();
  size_t sum = tensor.count();
  if (tensor.dtype() == DType::string)
    for (const std::string& text : tensor.values<std::string>()) sum += std::hash<std::string>{}(text);
  else
    for (const double value : tensor.reals()) sum += std::hash<double>{}(value);
  return sum;
}

bool spells_shape(const Value& weight) {
  constexpr int64_t most_axes = 8;
  return (weight.dtype() == DType::int64 || weight.dtype() == DType::int32) && weight.known()->count() <= most_axes;
}

class WeightComparer {
 public:
  WeightComparer(const Tolerance& tolerance, Kinship kinship)
      : tolerance_{tolerance.rtol.value_or(0), tolerance.atol.value_or(0)}, kinship_(kinship) {}

  /// A constant that has no name is known by its reader.
  void add_pair(const Value& a, const Value& b, const Origin& reader = {}) {
    seen_.insert({a, b});
    if (!pairs_.emplace(a.identity(), b.identity()).second) return;
    const auto change = change_between(*a.known(), *b.known());
    if (!change || (kinship_ != Kinship::one_format && (spells_shape(a) || fingerprint(a) == fingerprint(b)))) return;
    const bool counts =
        kinship_ != Kinship::two_structures || (!a.name().empty() && a.name() == b.name() && a.shape() == b.shape());
    if (a.name().empty())
      found_.emplace_back(reader, "of a constant that it reads, " + *change, counts);
    else if (b.name().empty() || a.name() == b.name())
      found_.emplace_back(Origin{"weight", a.name()}, *change, counts);
    else
      found_.emplace_back(Origin{"weight", a.name()}, fmt::format("against \"{}\", {}", b.name(), *change), counts);
  }

  /// Matches by name what no node has matched, then by contents, and reports the rest.
  void add_leftovers(const Values& a, const Values& b) {
    std::map<std::string, Value> lone_a = unseen(a), lone_b = unseen(b);
    std::erase_if(lone_a, [&](const auto& entry) {
      const auto partner = lone_b.extract(entry.first);
      if (partner) add_pair(entry.second, partner.mapped());
      return !partner.empty();
    });
    report_lone(lone_a, b, "A");
    report_lone(lone_b, a, "B");
  }

  Differences take() { return std::move(found_); }

 private:
  [[nodiscard]] std::optional<std::string> change_between(const Tensor& a, const Tensor& b) const {
    if (a == b) return std::nullopt;
    if (a.dtype() != b.dtype()) return fmt::format("it is {} in A and {} in B", type_of(a), type_of(b));
    const Comparison result = compare(b, a, tolerance_, in_a_and_b);
    if (!result.difference || result.largest_error == 0 || a.count() == 1) return result.difference;
    return fmt::format("{}; the largest difference is {:.3g}", *result.difference, result.largest_error);
  }

  [[nodiscard]] std::map<std::string, Value> unseen(const Values& weights) const {
    std::map<std::string, Value> by_name;
    for (const Value& weight : weights)
      if (!weight.name().empty()) by_name.emplace(weight.name(), weight);
    for (const Value& weight : weights)
      if (seen_.contains(weight)) by_name.erase(weight.name());
    return by_name;
  }

  void report_lone(const std::map<std::string, Value>& lone, const Values& others, std::string_view side) {
    const bool may_have_moved = kinship_ != Kinship::one_format && !lone.empty();
    const auto prints = may_have_moved ? mapped(others, fingerprint) : std::vector<size_t>();
    for (const auto& [name, weight] : lone) {
      if (may_have_moved && (spells_shape(weight) || std::ranges::contains(prints, fingerprint(weight)))) continue;
      found_.emplace_back(Origin{"weight", name}, fmt::format("only in {}, as {}", side, weight.type()),
                          kinship_ != Kinship::two_structures);
    }
  }

  Tolerance tolerance_;
  Kinship kinship_;
  ValueSet seen_;
  std::set<std::pair<const void*, const void*>> pairs_;
  Differences found_;
};

bool is_weight(const Value& value) { return value && value.is_weight(); }

}  // namespace

Differences weight_differences(const WeightLists& a, const WeightLists& b, const Matching* matching,
                               const Tolerance& tolerance, Kinship kinship) {
  WeightComparer comparer(tolerance, kinship);
  for (const auto& [node_a, node_b] : matching == nullptr ? decltype(Matching::nodes)() : matching->nodes)
    if (node_a != nullptr && node_b != nullptr && node_a->op == node_b->op)
      for (const auto& [operand_a, operand_b] : matching->operands(*node_a, *node_b))
        if (is_weight(operand_a) && is_weight(operand_b)) comparer.add_pair(operand_a, operand_b, node_a->origin);
  comparer.add_leftovers(concat(a.stored, a.used), concat(b.stored, b.used));
  return comparer.take();
}

}  // namespace nncv
