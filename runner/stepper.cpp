#include "runner/stepper.h"

#include "graph/base/blame.h"
#include "graph/base/context.h"
#include "graph/base/limits.h"
#include "graph/ops/inference.h"
#include "graph/walk.h"
#include "reference/reference.h"
#include "runner/cpu/cpu.h"

namespace nncv {
namespace {

constexpr double work_of_any_node = 4000, work_of_element = 1, work_of_multiply_add = 0.03;
constexpr double reference_slowdown = 25, work_of_compiling = 20'000;
// A kernel keeps its memory, and past this much work making it anew costs little by comparison.
constexpr double most_work_kept = 1e6;

int64_t count_of(const Datum& datum) { return datum.is<Tensor>() ? datum.tensor().count() : 0; }
bool is_large(const Datum& datum) { return count_of(datum) > Value::small; }

double elements_in(const Data& data) {
  return static_cast<double>(std::ranges::fold_left(mapped(data, count_of), int64_t{0}, std::plus()));
}

bool suits_a_kernel(const Node& node, const Data& operands) {
  const auto is_plain = [](const Datum& operand) { return !operand || operand.is<Tensor>(); };
  return std::ranges::any_of(operands, is_large) && std::ranges::all_of(operands, is_plain) && !has_effect(node) &&
         !has_trait(node, Trait::reshapes) && !has_trait(node, Trait::reads_shape_only);
}

// Axes, bounds, scales and the like settle the result's shape, and so the kernel.
bool is_setting(const Node& node, const Data& operands, size_t k) {
  return k > 0 && count_of(operands[k]) <= limits::rank && !has_trait(node, Trait::elementwise) &&
         !has_trait(node, Trait::weighs) && !has_trait(node, Trait::takes_indices) && operands[k].tensor().rank() <= 1;
}

bool are_identical(const Datum& a, const Datum& b) { return a && b ? a.tensor() == b.tensor() : !a && !b; }

}  // namespace

Stepper::Stepper(Graph graph, Kernels kernels) : graph_(std::move(graph)) {
  if (kernels == Kernels::fast) backend_ = cpu::backend(Context::current().threads, Tuning::never);
  const auto index = [&](const Graph& one) {
    const Uses uses(one);
    for (const Node& node : one.nodes)
      for (const Value& output : node.outputs)
        if (const auto readers = uses.readers(output); readers.empty() || readers.back() != nullptr)
          last_reads_[readers.empty() ? &node : readers.back()].push_back(output);
  };
  index(graph_);
  for_each_node(graph_, [&](const Node& node) {
    for (const Subgraph& subgraph : node.subgraphs) index(*subgraph.graph);
    const auto is_constant = [&](const Value& read) { return read.is_weight() || constants_.contains(read); };
    if (node.subgraphs.empty() && !has_effect(node) && std::ranges::all_of(node.reads(), is_constant))
      constants_.insert(node.outputs.begin(), node.outputs.end());
  });
}

Data Stepper::run(const Data& inputs, const Step& step, double most_work) {
  work_limit_ = work_ + most_work;
  const auto bound = limits::bound_loops();
  results_.clear();
  return run_graph(graph_, inputs, step);
}

Data Stepper::run_graph(const Graph& graph, const Data& inputs, const Step& step) {
  for (size_t k = 0; k < inputs.size(); ++k) results_[graph.inputs[k]] = inputs[k];
  for (const Node& node : graph.nodes) {
    if (!node.outputs.empty() && converted_.contains(node.outputs[0])) continue;
    if (work_ > work_limit_) fail(code::not_verified, "its loops do not end in time");
    on_behalf_of(node.origin, [&] {
      const Data results = results_of(node, step);
      for (size_t k = 0; k < results.size(); ++k) results_[node.outputs[k]] = results[k];
    });
    if (const auto spent = last_reads_.find(&node); spent != last_reads_.end())
      for (const Value& value : spent->second) results_.erase(value);
  }
  return mapped(graph.outputs, [&](const Value& output) { return datum_of(output); });
}

Data Stepper::results_of(const Node& node, const Step& step) {
  const Data operands = mapped(node.inputs, [&](const Value& input) { return datum_of(input); });
  const auto is_large_weight = [&](const Value& read) {
    return (read.is_weight() || converted_.contains(read)) && is_large(datum_of(read));
  };
  if (!node.outputs.empty() && constants_.contains(node.outputs[0]) &&
      std::ranges::any_of(node.reads(), is_large_weight)) {
    const Data results = reference::interpret(node, operands);
    for (size_t k = 0; k < results.size(); ++k) converted_[node.outputs[k]] = results[k];
    return {};
  }
  const Compute plainly = [&](const Data& given) {
    if (node.subgraphs.empty()) return compute(node, given);
    return reference::interpret(node, given,
                                [&](const Graph& inner, const Data& inputs) { return run_graph(inner, inputs, step); });
  };
  return step ? step(node, operands, plainly) : plainly(operands);
}

Data Stepper::compute(const Node& node, const Data& operands) {
  if (!suits_a_kernel(node, operands)) {
    Data results = reference::interpret(node, operands);
    const bool touches_elements = !has_trait(node, Trait::reshapes) && !has_trait(node, Trait::reads_shape_only);
    work_ += work_of_any_node + (touches_elements ? reference_slowdown * elements_in(results) : 0);
    return results;
  }
  std::vector<Type> types;
  Data built_in, fed;
  for (size_t k = 0; k < operands.size(); ++k) {
    const Value& input = node.inputs[k];
    const bool is_fed = input && !input.is_weight() && !constants_.contains(input) && !is_setting(node, operands, k);
    types.push_back(input ? type_of(operands[k].tensor()) : Type());
    built_in.push_back(is_fed ? Datum() : operands[k]);
    if (is_fed) fed.push_back(operands[k]);
  }
  Compiled& kernel = compiled_[&node];
  if (kernel.types != types || !std::ranges::equal(kernel.built_in, built_in, are_identical)) {
    kernel = compile(node, operands, built_in);
    kernel.types = types;
    work_ += work_of_compiling;
  }
  work_ += kernel.work;
  Data results = kernel.executable ? kernel.executable(fed, nullptr) : reference::interpret(node, operands);
  if (kernel.work > most_work_kept) compiled_.erase(&node);
  return results;
}

Stepper::Compiled Stepper::compile(const Node& node, const Data& operands, Data built_in) const {
  Graph segment{.nodes = {node}};
  Node& bound = segment.nodes[0];
  for (size_t k = 0; k < operands.size(); ++k) {
    if (!operands[k]) continue;
    bound.inputs[k] = built_in[k] ? Value::weight("", operands[k].tensor())
                                  : segment.inputs.emplace_back("", type_of(operands[k].tensor()));
  }
  Inference::run(bound);
  segment.outputs = bound.outputs;
  const bool is_fixed = std::ranges::all_of(bound.outputs, [](const Value& one) { return one.type().is_fixed(); });
  const bool is_fast = backend_ && is_fixed && !segment.inputs.empty() && backend_->supports(bound);
  const double work = work_of(bound) * (is_fast ? 1 : reference_slowdown);
  return {{}, std::move(built_in), is_fast ? backend_->compile(std::move(segment)) : Executable(), work};
}

Datum Stepper::datum_of(const Value& value) const {
  if (!value) return {};
  if (value.is_weight()) return *value.known();
  const auto found = results_.find(value);
  return found != results_.end() ? found->second : converted_.at(value);
}

double work_of(const Node& node, const Bindings& sizes) {
  const auto number = [&](const Dim& size) {
    const Dim fixed = size.substitute(sizes);
    return fixed.is_constant() ? static_cast<double>(fixed.value()) : 1.0;
  };
  double elements = 0;
  for (const Value& value : concat(has_trait(node, Trait::looks_up) ? Values() : node.reads(), node.outputs))
    if (value.has_shape()) elements += std::ranges::fold_left(mapped(value.shape(), number), 1.0, std::multiplies());
  return work_of_any_node + (work_of_element * elements) + (work_of_multiply_add * number(multiply_adds(node)));
}

}  // namespace nncv
