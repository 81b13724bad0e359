// The parts of `diff`.
#pragma once

#include "validators/diff/diff.h"
#include "validators/diff/matching.h"
#include "validators/verify/layers.h"

namespace nncv {

/// For `compare`, with B's datum as the one that was got and A's as the one expected.
inline constexpr Contrast in_a_and_b = "{1} in A and {0} in B";

/// Positions among A's inputs or outputs, each with its partner's among B's.
using Ports = std::vector<std::pair<int64_t, int64_t>>;

/// By name, and those that are left by their order, if both sides have as many left. In A's order.
Ports pair_ports(const Values& a, const Values& b);
ValuePairs at_ports(const Ports& ports, const Values& a, const Values& b);
/// `kind` is "input" or "output". One that only one side has always counts.
Differences port_differences(const std::string& kind, const Values& a, const Values& b, bool spelling_counts);

Differences structure_differences(const Matching& matching, const ValuePairs& outputs);

struct WeightLists {
  /// Those that the graph uses, and those that the file stores, which are matched by name.
  Values used, stored;
};
enum class Kinship {
  one_format,
  /// A weight may have been transposed or reshaped, and a shape be written another way.
  two_formats,
  /// It may also have been folded into another, so only a change under the same name and shape counts.
  two_structures,
};
/// `matching` is null for a file of weights alone.
Differences weight_differences(const WeightLists& a, const WeightLists& b, const Matching* matching,
                               const Tolerance& tolerance, Kinship kinship);

/// Runs both models, and fills in all that a diff says of their values. B's inputs and outputs stand in A's order.
void compare_values(const Model& a, Translation lowered_a, const Model& b, Translation lowered_b,
                    const DiffOptions& options, Diff& diff);

/// The first node of A whose result B does not have, on the way to these outputs, or else the first such node of B.
std::optional<Difference> first_parting(const Recording& a, const Recording& b, const Ints& outputs,
                                        const Tolerance& tolerance);

/// Adds a run to the table of layers, in which each has a row by its name.
void add_layers(const Recording& a, const Recording& b, const Partners& partners, std::vector<TensorReport>& table);

}  // namespace nncv
