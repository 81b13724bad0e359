#include <cmath>

#include "graph/ops/op.h"
#include "graph/ops/properties.h"
#include "graph/walk.h"
#include "validators/checks/checks.h"

namespace nncv {
namespace {

struct Oddities {
  int64_t nans = 0, infinities = 0;
};

Oddities oddities_in(const Tensor& tensor) {
  constexpr int64_t chunk = 1 << 16;
  Oddities found;
  for (int64_t start = 0; is_float(tensor.dtype()) && start < tensor.count(); start += chunk) {
    for (const double value : tensor.strided({std::min(chunk, tensor.count() - start)}, {1}, start).reals()) {
      found.nans += std::isnan(value) ? 1 : 0;
      found.infinities += std::isinf(value) ? 1 : 0;
    }
  }
  return found;
}

// A lone NaN that is only picked or compared marks missing values on purpose.
bool picks(const Node& node) {
  return node.op == "Where" || node.op == "Equal" || node.op == "Pad" || has_trait(node, Trait::moves_data);
}

}  // namespace

Diagnostics weight_faults(const Graph& core) {
  // Each value that is a faulty weight, or only a rearrangement of one.
  ValueMap<Value> carriers;
  ValueMap<Oddities> unreported;
  for (const Value& weight : weights_of(core)) {
    const Oddities found = oddities_in(*weight.known());
    if (found.nans + found.infinities == 0) continue;
    carriers[weight] = weight;
    unreported[weight] = found;
  }

  Diagnostics faults;
  for_each_node(core, [&](const Node& node) {
    for (const Value& input : node.inputs) {
      if (!carriers.contains(input) || !unreported.contains(carriers.at(input))) continue;
      const Value weight = carriers.at(input);
      const auto [nans, infinities] = unreported.at(weight);
      const int64_t count = weight.known()->count();
      const bool has_nan = nans > 0 && (count > 1 || !picks(node));
      if (has_nan || (infinities > 0 && has_trait(node, Trait::weighs))) {
        const std::string name = weight.name().empty() ? "its weight" : fmt::format("the weight \"{}\"", weight.name());
        faults.emplace_back(Severity::error, code::non_finite_weights,
                            fmt::format("{} holds {} in {} of its {} values", name, has_nan ? "NaN" : "infinity",
                                        has_nan ? nans : infinities, count),
                            node.origin);
        unreported.erase(weight);
      } else if (has_trait(node, Trait::keeps_elements) || node.op == "Cast") {
        carriers[node.outputs[0]] = weight;
      }
    }
  });
  return faults;
}

}  // namespace nncv
