#include "runner/session.h"

#include "graph/base/context.h"
#include "passes/fold_constants.h"
#include "runner/cpu/cpu.h"
#include "runner/cuda/cuda.h"
#include "runner/plan.h"

namespace nncv {
namespace {

// Each stage is planned anew for every shape that reaches it. Past these, planning would cost more than it saves.
constexpr int most_stages = 16;
constexpr size_t most_plans = 64;

std::optional<Backend> backend_for(const RunOptions& options) {
  if (options.backend) return options.backend;
  const auto host = [&] { return cpu::backend(Context::current().threads, options.tuning); };
  if (options.device == DeviceKind::cuda) return cuda::backend(options.card, options.precision, host());
  if (options.precision != "fp32") fail(code::unsupported, "--precision {} needs --device cuda", options.precision);
  if (options.device == DeviceKind::reference) return std::nullopt;
  return host();
}

Executable plan_for(const Graph& graph, const Data& inputs, const Backend& backend, int stage) {
  return plan_segments(backend.prepare ? specialize(backend.prepare(graph, inputs), inputs) : specialize(graph, inputs),
                       backend, stage);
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

Session::Session(Graph graph, const RunOptions& options) : Session(std::move(graph), backend_for(options)) {
  is_whole_ = true;
}

Data Session::run(const Data& inputs, Profile* profile) {
  const bool compiles = backend_ && stage_ < most_stages;
  const Ints key = compiles ? shapes_key(inputs) : Ints{};
  auto found = plans_.find(key);
  if (found == plans_.end()) {
    if (plans_.size() == most_plans) plans_.clear();
    found =
        plans_.emplace(key, compiles ? plan_for(graph_, inputs, *backend_, stage_) : plan_interpretation(graph_)).first;
  }
  Data outputs = found->second(inputs, profile);
  if (is_whole_ && backend_ && backend_->is_used && !backend_->is_used())
    fail(code::unsupported, "no op of this model can run on the GPU; pass --device cpu");
  return outputs;
}

}  // namespace nncv
