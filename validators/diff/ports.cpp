#include "validators/diff/aspects.h"

namespace nncv {
namespace {

// What a free axis is called makes no difference to a caller.
bool is_same_type(const Type& a, const Type& b) {
  const auto agree = [](const Dim& x, const Dim& y) { return x == y || (!x.is_constant() && !y.is_constant()); };
  return a.with_shape({}) == b.with_shape({}) && a.shape.has_value() == b.shape.has_value() &&
         (!a.shape || std::ranges::equal(*a.shape, *b.shape, agree));
}

}  // namespace

Ports pair_ports(const Values& a, const Values& b) {
  std::multimap<std::string_view, int64_t> unpaired;
  for (int64_t k = 0; k < std::ssize(b); ++k) unpaired.emplace(b[k].name(), k);
  Ports ports;
  Ints rest_a;
  for (int64_t k = 0; k < std::ssize(a); ++k) {
    const auto [partner, end] = unpaired.equal_range(a[k].name());
    if (partner == end) {
      rest_a.push_back(k);
    } else {
      ports.emplace_back(k, partner->second);
      unpaired.erase(partner);
    }
  }
  Ints rest_b = mapped(unpaired, [](const auto& entry) { return entry.second; });
  std::ranges::sort(rest_b);
  for (size_t k = 0; k < rest_a.size() && rest_a.size() == rest_b.size(); ++k) ports.emplace_back(rest_a[k], rest_b[k]);
  std::ranges::sort(ports);
  return ports;
}

ValuePairs at_ports(const Ports& ports, const Values& a, const Values& b) {
  return mapped(ports, [&](const auto& port) { return std::pair(a[port.first], b[port.second]); });
}

Differences port_differences(const std::string& kind, const Values& a, const Values& b, bool spelling_counts) {
  Differences found;
  const Ports ports = pair_ports(a, b);
  std::vector<bool> is_paired_a(a.size()), is_paired_b(b.size());
  for (const auto& [at_a, at_b] : ports) {
    is_paired_a[at_a] = is_paired_b[at_b] = true;
    const auto add = [&](std::string message) {
      found.emplace_back(Origin{kind, a[at_a].name()}, std::move(message), spelling_counts);
    };
    if (a[at_a].name() != b[at_b].name()) add(fmt::format("it is called \"{}\" in B", b[at_b].name()));
    if (at_a != at_b && a.size() == b.size()) add(fmt::format("it is number {} in A and {} in B", at_a + 1, at_b + 1));
    if (!is_same_type(a[at_a].type(), b[at_b].type()))
      add(fmt::format("it is {} in A and {} in B", a[at_a].type(), b[at_b].type()));
  }
  for (int64_t k = 0; k < std::ssize(a); ++k)
    if (!is_paired_a[k]) found.emplace_back(Origin{kind, a[k].name()}, fmt::format("only in A, as {}", a[k].type()));
  for (int64_t k = 0; k < std::ssize(b); ++k)
    if (!is_paired_b[k]) found.emplace_back(Origin{kind, b[k].name()}, fmt::format("only in B, as {}", b[k].type()));
  return found;
}

}  // namespace nncv
