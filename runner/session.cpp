#include "runner/session.h"

#include "graph/base/context.h"
#include "passes/prepare.h"
#include "runner/cpu/cpu.h"
#include "runner/cuda/cuda.h"
#include "runner/plan.h"

namespace nncv {
namespace {

// Each stage is planned anew for every shape that reaches it. Past these, planning would cost more than it saves.
constexpr int most_stages = 16;

bool has_free_sizes(const Graph& graph) {
  return std::ranges::any_of(graph.inputs,
                             [](const Value& input) { return input.type().is_tensor() && !input.type().is_fixed(); });
}

}  // namespace

std::optional<Backend> backend_for(const RunOptions& options) {
  if (options.backend) return options.backend;
  const auto host = [&] { return cpu::backend(Context::current().threads, options.tuning); };
  if (options.device == DeviceKind::cuda)
    return cuda::backend(options.card, options.precision, host(), options.listener);
  if (options.precision != "fp32") fail(code::unsupported, "--precision {} needs --device cuda", options.precision);
  if (options.device == DeviceKind::reference) return std::nullopt;
  return host();
}

Session::Session(Graph graph, const RunOptions& options) : Session(std::move(graph), backend_for(options)) {
  is_whole_ = true;
  if (backend_ && has_free_sizes(*graph_)) preparing_ = options.tuning;
}

Data Session::run(const Data& inputs, Profile* profile) {
  const bool compiles = backend_ && stage_ < most_stages;
  const auto make = [&] { return compiles ? plan(inputs) : plan_interpretation(*graph_, backend_); };
  Data outputs = plans_.plan_for(compiles ? shapes_key(inputs) : Ints{}, std::cref(make))(inputs, profile);
  return is_whole_ && backend_ && backend_->end_run ? backend_->end_run(outputs, profile) : outputs;
}

Session Session::for_another_thread() {
  if (backend_ && !backend_->for_another_thread) fail(code::unsupported, "threads cannot share a model on this device");
  prepare();
  Session other = *this;
  other.backend_ = backend_.transform([](const Backend& own) { return own.for_another_thread(); });
  other.run_prepared_ = {};
  other.plans_ = {};
  return other;
}

void Session::prepare() try {
  if (std::exchange(preparing_, Tuning::never) == Tuning::never) return;
  if (backend_->expect_many_runs) backend_->expect_many_runs();
  prepared_ = std::make_shared<const PreparedGraph>(*graph_, backend_->packing);
} catch (const Error& error) {
  // The fault may lie in a branch that no run takes. If not, planning meets it again.
  if (status_of(error.diagnostics) == Status::bug) throw;
}

Executable Session::plan(const Data& inputs) {
  if (preparing_ == Tuning::at_once || !plans_.is_empty()) prepare();
  const auto sizes = prepared_ ? prepared_->sizes_for(inputs) : std::nullopt;
  if (!sizes) return plan_for_shapes(*graph_, inputs, *backend_, stage_);
  if (!run_prepared_) run_prepared_ = plan_for_any_shape(*prepared_, *backend_);
  return [run = run_prepared_, sizes = *sizes](const Data& given, Profile* profile) {
    return run(concat(given, sizes), profile);
  };
}

}  // namespace nncv
