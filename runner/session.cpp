#include "runner/session.h"

#include "runner/cpu/cpu.h"
#include "runner/passes.h"
#include "runner/plan.h"

namespace nncv {
namespace {

// Each stage is planned anew for every shape that reaches it. Past these, planning would cost more than it saves.
constexpr int most_stages = 16;
constexpr size_t most_plans = 64;

std::optional<Backend> backend_for(const RunOptions& options) {
  if (options.device == "reference") return std::nullopt;
  if (options.device == "cpu") return cpu::backend(options.threads);
  fail(code::unsupported, "this build cannot run on the device \"{}\"; it has cpu and reference", options.device);
}

Ints shapes_key(const Data& inputs) {
  Ints key;
  for (const Datum& input : inputs) {
    if (input.is<Tensor>()) key.insert(key.end(), input.tensor().extents().begin(), input.tensor().extents().end());
    key.push_back(input.is<Tensor>() ? -1 : -2);
  }
  return key;
}

}  // namespace

Session::Session(Graph graph, const RunOptions& options) : Session(std::move(graph), backend_for(options)) {}

Data Session::run(const Data& inputs, Profile* profile) {
  const bool compiles = backend_ && stage_ < most_stages;
  const Ints key = compiles ? shapes_key(inputs) : Ints{};
  auto found = plans_.find(key);
  if (found == plans_.end()) {
    if (plans_.size() == most_plans) plans_.clear();
    found = plans_
                .emplace(key, compiles ? plan_segments(specialize(graph_, inputs), *backend_, stage_)
                                       : plan_interpretation(graph_))
                .first;
  }
  return found->second(inputs, profile);
}

}  // namespace nncv
