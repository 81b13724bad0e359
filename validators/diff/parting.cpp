// Finds where two runs part.
#include "validators/diff/aspects.h"

namespace nncv {
namespace {

// A result that the other side lacks is no parting if the two agree again further on: one may just fuse more.
std::optional<int64_t> first_unmatched(const Recording& own, const Recording& other, const Ints& outputs,
                                       const Tolerance& tolerance) {
  const std::vector<Comparison> results = compare_layers(own, other, nearest_layers(own, other), tolerance);
  Ints ends, matches;
  for (const int64_t output : outputs) ends = concat(ends, own.outputs[output]);
  const std::vector<bool> matters = own.leading_to(ends);
  for (int64_t k = 0; k < std::ssize(results); ++k)
    if (matters[k] && !results[k].difference && own.is_telling(k)) matches.push_back(k);
  const std::vector<bool> is_vouched_for = own.leading_to(matches);
  for (int64_t k = 0; k < std::ssize(results); ++k)
    if (matters[k] && !is_vouched_for[k] && results[k].difference && !results[k].is_inconclusive) return k;
  return std::nullopt;
}

}  // namespace

std::optional<Difference> first_parting(const Recording& a, const Recording& b, const Ints& outputs,
                                        const Tolerance& tolerance) {
  const auto in_a = first_unmatched(a, b, outputs, tolerance), in_b = first_unmatched(b, a, outputs, tolerance);
  if (!in_a && !in_b) return std::nullopt;
  if (!in_a) return Difference{b.layers[*in_b].origin, "it is in B, and nothing in A gives its result"};
  if (!in_b) return Difference{a.layers[*in_a].origin, "it is in A, and nothing in B gives its result"};

  const Origin &own = a.layers[*in_a].origin, &other = b.layers[*in_b].origin;
  const std::string how = compare(b.tensors[*in_b], a.tensors[*in_a], tolerance, in_a_and_b).difference.value_or("");
  return Difference{own, own == other ? how : fmt::format("against {} \"{}\", {}", other.op, other.node, how)};
}

void add_layers(const Recording& a, const Recording& b, const Partners& partners, std::vector<TensorReport>& table) {
  HashMap<std::string, size_t> rows;
  for (size_t k = 0; k < table.size(); ++k) rows.emplace(table[k].name, k);
  for (size_t k = 0; k < a.layers.size(); ++k) {
    const auto& [value, origin, sources] = a.layers[k];
    if (value.name().empty() || origin.op == "input") continue;
    const auto [row, is_new] = rows.try_emplace(value.name(), table.size());
    if (is_new) table.push_back({value.name(), {}, origin});
    if (!partners[k]) continue;
    const Tensor &own = a.tensors[k].tensor(), &other = b.tensors[*partners[k]].tensor();
    table[row->second].partner = b.layers[*partners[k]].value.name();
    if (own.count() == other.count()) table[row->second].closeness.add(other.reshaped(own.extents()), own);
  }
}

}  // namespace nncv
