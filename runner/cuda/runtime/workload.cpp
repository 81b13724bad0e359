#include "runner/cuda/runtime/workload.h"

#include "graph/ops/properties.h"

namespace nncv::cuda {

double work_of(const Node& node) {
  if (has_trait(node, Trait::reshapes)) return 0;
  const auto known = [](const Dim& count) { return count.is_constant() ? static_cast<double>(count.value()) : 1; };
  double elements = 0;
  for (const Value& result : node.outputs)
    elements += result && result.has_shape() ? known(product(result.shape())) : 1;
  return std::max(known(multiply_adds(node)), elements);
}

void Workload::add(const Workload& more) {
  on_device += more.on_device;
  for (const auto& [op, work] : more.on_host) on_host[op] += work;
}

std::optional<Diagnostic> Workload::verdict() const {
  std::vector<std::pair<double, std::string>> ranked;
  double total = 0;
  for (const auto& [op, work] : on_host) {
    if (work > 0) ranked.emplace_back(work, op);
    total += work;
  }
  if (on_device == 0 && total == 0)
    return Diagnostic{Severity::error, code::stays_on_cpu,
                      "this model leaves the GPU nothing to do; pass --device cpu"};
  if (total == 0) return std::nullopt;

  constexpr size_t most_named = 5;
  std::ranges::sort(ranked, std::greater{});
  const double share = total / (total + on_device);
  const std::string message = fmt::format("{} of the work stays on the CPU: {}{}",
                                          share < 0.01 ? "less than 1%" : fmt::format("{:.0f}%", 100 * share),
                                          fmt::join(ranked | std::views::take(most_named) | std::views::values, ", "),
                                          ranked.size() > most_named ? " and others" : "");
  if (total > on_device) return Diagnostic{Severity::error, code::stays_on_cpu, message + "; pass --device cpu"};
  return Diagnostic{Severity::note, code::stays_on_cpu, message};
}

}  // namespace nncv::cuda
