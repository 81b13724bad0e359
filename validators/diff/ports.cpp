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
  Ports ports;
  Ints rest_a, rest_b = iota(0, std::ssize(b));
  for (int64_t k = 0; k < std::ssize(a); ++k) {
    const auto partner = std::ranges::find(rest_b, a[k].name(), [&](int64_t at) { return b[at].name(); });
    if (partner == rest_b.end()) {
      rest_a.push_back(k);
    } else {
      ports.emplace_back(k, *partner);
      rest_b.erase(partner);
    }
  }
  for (size_t k = 0; k < rest_a.size() && rest_a.size() == rest_b.size(); ++k) ports.emplace_back(rest_a[k], rest_b[k]);
  return ports;
}

ValuePairs at_ports(const Ports& ports, const Values& a, const Values& b) {
  return mapped(ports, [&](const auto& port) { return std::pair(a[port.first], b[port.second]); });
}

Differences port_differences(const std::string& kind, const Values& a, const Values& b, bool spelling_counts) {
  Differences found;
  const Ports ports = pair_ports(a, b);
  for (const auto& [at_a, at_b] : ports) {
    const auto add = [&](std::string message) {
      found.emplace_back(Origin{kind, a[at_a].name()}, std::move(message), spelling_counts);
    };
    if (a[at_a].name() != b[at_b].name()) add(fmt::format("it is called \"{}\" in B", b[at_b].name()));
    if (at_a != at_b && a.size() == b.size()) add(fmt::format("it is number {} in A and {} in B", at_a + 1, at_b + 1));
    if (!is_same_type(a[at_a].type(), b[at_b].type()))
      add(fmt::format("it is {} in A and {} in B", a[at_a].type(), b[at_b].type()));
  }
  for (int64_t k = 0; k < std::ssize(a); ++k)
    if (!std::ranges::contains(ports, k, &Ports::value_type::first))
      found.emplace_back(Origin{kind, a[k].name()}, fmt::format("only in A, as {}", a[k].type()));
  for (int64_t k = 0; k < std::ssize(b); ++k)
    if (!std::ranges::contains(ports, k, &Ports::value_type::second))
      found.emplace_back(Origin{kind, b[k].name()}, fmt::format("only in B, as {}", b[k].type()));
  return found;
}

}  // namespace nncv
