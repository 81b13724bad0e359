#include "jobs/loaded_model.h"

#include "converters/interface.h"
#include "converters/optional_inputs.h"
#include "converters/variables.h"
#include "inputs/inputs.h"
#include "inputs/runnable.h"

namespace nncv {

LoadedModel::LoadedModel(Context context, const Path& path, LoadOptions loading, RunOptions device)
    : context_(std::move(context)), device_(std::move(device)) {
  const ContextScope scope(context_);
  model_ = load_only_model(path, loading);
  own_outputs_ = std::ssize(model_.graph.outputs);
  if (!variables_of(model_).empty()) {
    loading.gives_state = true;
    model_ = load_only_model(path, loading);
  }
  variant_for({});  // A fault of the model shows now, and not at its first run.
}

std::vector<NamedDatum> LoadedModel::run(const std::vector<NamedDatum>& given) {
  const std::vector<Variable> variables = variables_of(model_);
  if (variables.empty()) return run_once(given);

  const std::scoped_lock lock(state_mutex_);
  std::vector<NamedDatum> inputs = given;
  for (const NamedDatum& kept : state_)
    if (!std::ranges::contains(given, kept.name, &NamedDatum::name)) inputs.push_back(kept);
  const std::vector<NamedDatum> outputs = run_once(inputs);
  state_ = mapped(variables, [&](const Variable& variable) {
    const Tensor next = outputs[position_of(model_, model_.graph.outputs, variable.next, "output")].datum.tensor();
    // A copy, since the elements may be those of an input.
    return NamedDatum{variable.input, Tensor::joined({next}).reshaped(next.extents())};
  });
  return first(outputs, own_outputs_);
}

void LoadedModel::reset() {
  const std::scoped_lock lock(state_mutex_);
  state_.clear();
}

std::vector<NamedDatum> LoadedModel::run_once(const std::vector<NamedDatum>& given) {
  Texts optional = optional_input_names(model_);
  std::erase_if(optional, [&](const auto& name) { return !std::ranges::contains(given, name, &NamedDatum::name); });
  Variant& variant = variant_for(optional);
  const Data inputs = match_inputs(variant.model, given);

  const auto [worker, lock] = hire(variant);
  const ContextScope scope(worker.context);
  Data outputs = worker.runner.lowered_for(inputs).session.run(inputs);
  worker.context = Context::current();
  return mapped(iota(0, std::ssize(outputs)),
                [&](int64_t k) { return NamedDatum{model_.graph.outputs[k].name(), std::move(outputs[k])}; });
}

LoadedModel::Variant& LoadedModel::variant_for(const Texts& optional_inputs) {
  const std::scoped_lock lock(mutex_);

  Variant& variant = variants_[optional_inputs];
  if (variant.workers.empty()) {
    const ContextScope scope(context_);
    variant.model = model_;
    expose_optional_inputs(variant.model, optional_inputs);
    variant.workers.emplace_back(ModelRunner(variant.model, lower_with_free_sizes(variant.model), device_), context_);
  }
  return variant;
}

std::pair<LoadedModel::Worker&, std::unique_lock<std::mutex>> LoadedModel::hire(Variant& variant) {
  std::unique_lock list(mutex_);
  for (Worker& worker : variant.workers)
    if (std::unique_lock lock(worker.in_use, std::try_to_lock); lock) return {worker, std::move(lock)};
  Worker& eldest = variant.workers.front();
  list.unlock();

  // All were busy, so the next caller who finds them so gets a worker more.
  std::unique_lock lock(eldest.in_use);
  const ContextScope scope(context_);
  if (auto runner = eldest.runner.for_another_thread()) {
    list.lock();
    Worker& added = variant.workers.emplace_back(std::move(*runner), context_);
    added.context.draws.seed(variant.workers.size());
  }
  return {eldest, std::move(lock)};
}

}  // namespace nncv
