#include "validators/verify/subject.h"

#include "converters/lower.h"
#include "graph/base/context.h"
#include "graph/base/limits.h"
#include "inputs/runnable.h"

namespace nncv {
namespace {

constexpr double work_of_lowering = 30'000;

std::vector<Type> types_in(const Data& data) {
  return mapped(data, [](const Datum& datum) { return datum.is<Tensor>() ? type_of(datum.tensor()) : Type(); });
}

}  // namespace

Subject::Subject(const Model& model, Translation lowered, RunOptions device, Execution execution)
    : model_(&model),
      device_(std::move(device)),
      runs_whole_(execution == Execution::whole || device_.device == DeviceKind::cuda) {
  throw_errors(model.diagnostics);
  device_.tuning = Tuning::never;
  take(std::move(lowered));
}

Subject::Subject(Graph graph, RunOptions device)
    : device_(std::move(device)), runs_whole_(device_.device == DeviceKind::cuda) {
  replace(general_, std::move(graph));
}

void Subject::take(Translation lowered) {
  is_general_complete_ = !waits_for_inputs(*model_, lowered);
  replace(general_, is_general_complete_ ? whole_graph(*model_, std::move(lowered)) : std::move(lowered.graph));
}

void Subject::replace(std::unique_ptr<Lowered>& place, Graph graph) {
  if (place) coverage_.forget((place->reference ? *place->reference : place->stepper).graph());
  if (has_trait(graph, Trait::communicates)) fail(code::not_verified, "it would call a server");
  place = std::make_unique<Lowered>(std::move(graph));
  if (runs_whole_) return;
  if (device_.device == DeviceKind::reference)
    place->reference.emplace(place->stepper.graph(), Stepper::Kernels::reference);
  if (&place == &special_ || is_general_complete_)
    coverage_.watch((place->reference ? *place->reference : place->stepper).graph());
}

void Subject::guess_ranks(const GivenInputs& given) {
  const Values inputs = graph().inputs;
  const auto is_open = [](const Value& input) { return input.type().is_tensor() && !input.has_shape(); };
  if (model_ == nullptr || std::ranges::none_of(inputs, is_open)) return;
  for (const int64_t rank : {2, 1, 4, 3, 0, 5}) {
    const std::vector<Type> types = mapped(iota(0, std::ssize(inputs)), [&](int64_t k) {
      if (!is_open(inputs[k])) return inputs[k].type();
      if (k < std::ssize(given) && given[k]) return inputs[k].type().with_shape(to_shape(given[k]->tensor().extents()));
      return inputs[k].type().with_shape(
          mapped(iota(0, rank), [&](int64_t axis) { return Dim::symbol(fmt::format("input{}_{}", k, axis)); }));
    });
    Translation lowered = lower(*model_, types);
    if (status_of(lowered.diagnostics) == Status::fine) return take(std::move(lowered));
  }
}

Data Subject::fitted(Data inputs) const {
  for (size_t k = 0; k < inputs.size(); ++k) {
    const Value& input = graph().inputs[k];
    if (!input.type().is_tensor()) continue;
    const Tensor tensor = inputs[k].tensor();
    const auto fits = [](const Dim& size, int64_t extent) { return !size.is_constant() || size == extent; };
    if (input.has_shape() && !std::ranges::equal(input.shape(), tensor.extents(), fits))
      fail(code::bad_input, "its input \"{}\" has shape {}, not {}", input.name(), input.shape(), tensor.extents());
    if ((input.dtype() == DType::string) != (tensor.dtype() == DType::string))
      fail(code::bad_input, "its input \"{}\" is {}, not {}", input.name(), input.dtype(), tensor.dtype());
    if (input.dtype() != tensor.dtype() && input.dtype() != DType::undefined) inputs[k] = tensor.cast(input.dtype());
  }
  return inputs;
}

Subject::Lowered& Subject::lowered_for(const Data& inputs) {
  if (model_ == nullptr || (is_general_complete_ && meets_assumptions(graph(), inputs))) return *general_;
  const std::vector<Type> types = types_in(inputs);
  // An input of one element may have settled a branch.
  std::vector<Tensor> singles;
  for (const Datum& input : inputs)
    if (input.is<Tensor>() && input.tensor().count() == 1) singles.push_back(input.tensor());
  if (!special_ || special_->types != types || special_->singles != singles) {
    work_ += work_of_lowering * static_cast<double>(graph().nodes.size());
    replace(special_, lower_exactly(*model_, inputs));
    special_->types = types;
    special_->singles = singles;
  }
  return *special_;
}

Data Subject::run(const Data& inputs, double most_work) {
  const Data own = fitted(inputs);
  Lowered& lowered = lowered_for(own);
  if (!runs_whole_) {
    const auto observe = [&](const Node& node, const Data& operands, const Stepper::Compute& compute) {
      coverage_.observe(node, operands);
      return compute(operands);
    };
    return run_steps(lowered.reference ? *lowered.reference : lowered.stepper, own, observe, most_work);
  }
  if (!lowered.session || lowered.types != types_in(own)) lowered.session.emplace(lowered.stepper.graph(), device_);
  lowered.types = types_in(own);
  const auto bound = limits::bound_loops();
  const ContextScope same_draws(Context::current());
  return lowered.session->run(own);
}

Data Subject::step_through(const Data& inputs, const Stepper::Step& step) {
  const Data own = fitted(inputs);
  return run_steps(lowered_for(own).stepper, own, step, HUGE_VAL);
}

Data Subject::run_steps(Stepper& stepper, const Data& inputs, const Stepper::Step& step, double most_work) {
  const ContextScope same_draws(Context::current());
  const double before = stepper.work();
  try {
    Data outputs = stepper.run(inputs, step, most_work);
    work_ += stepper.work() - before;
    return outputs;
  } catch (const Error&) {
    work_ += stepper.work() - before;
    throw;
  }
}

}  // namespace nncv
