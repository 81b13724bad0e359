#include "converters/c/raise/raise.h"

#include "converters/c/raise/layer.h"
#include "converters/c/raise/library.h"
#include "formats/c/c.h"
#include "formats/c/syntax.h"
#include "graph/base/tables.h"
#include "passes/batch/rebatch.h"
#include "passes/decompose/decompose.h"
#include "passes/fold_constants.h"
#include "passes/simplify/simplify.h"

namespace nncv::c {
namespace {

constexpr std::string_view target = "C source";

// Their result is their input's memory.
// They never read an element after they have written the same one of their result.
const std::set<std::string_view> in_place_kernels = {"map", "normalize", "softmax", "where", "zip", "zip3"};

const auto& rules() {
  static const auto table = [] {
    std::map<std::string_view, std::function<void(Layer&)>> by_op;
    for (const auto family : {elementwise, indexing, layers, layout, reduction})
      for (LayerRule& rule : family()) by_op[rule.op] = std::move(rule.write);
    for (const std::string_view op : core_op_names(Trait::reshapes)) by_op[op] = [](Layer&) {};
    return by_op;
  }();
  return table;
}

bool is_fixed(const Value& value) { return !value || value.type().is_fixed(); }

void require_tensors(const Values& values) {
  for (const Value& value : values) {
    if (!value) continue;
    require(value.type().is_tensor() && has_type(value.dtype()), "values of type " + value.type().dtype_text());
    require(!is_fixed(value) || count_of(value) <= INT32_MAX / 8, "a tensor of more than 2^28 elements");
  }
}

std::vector<Call> calls_for(const Node& node) {
  Layer layer(node);
  if (std::ranges::any_of(node.outputs, [](const Value& output) { return count_of(output) > 0; }))
    rules().at(node.op)(layer);
  return std::move(layer.calls);
}

void try_raising(const Node& node) {
  if (!has_effect(node) && std::ranges::all_of(node.outputs, &Value::known)) return;
  require(rules().contains(node.op), "the op " + node.op);
  require_tensors(concat(node.inputs, node.outputs));
  if (!std::ranges::all_of(node.inputs, is_fixed)) return;  // What left the shape open is the blocker.
  require(std::ranges::all_of(node.outputs, is_fixed), node.op + " whose result's shape depends on the data");
  calls_for(node);
}

Diagnostics faults_of_interface(const Graph& graph) {
  Diagnostics faults;
  for (const Value& value : concat(graph.inputs, graph.outputs)) {
    try {
      require_tensors({value});
    } catch (const Error& declined) {
      faults.emplace_back(Severity::error, code::unsupported,
                          fmt::format("{} cannot hold \"{}\": {}", target, value.name(), declined.what()));
    }
  }
  for (const Value& input : graph.inputs)
    if (input.type().is_tensor() && !is_fixed(input))
      faults.emplace_back(Severity::error, code::needs_shape,
                          fmt::format("{} needs fixed shapes, but \"{}\" is {}; fix it with --shape or --dim", target,
                                      input.name(), input.type()));
  return faults;
}

Graph decomposed(const Graph& core) {
  Diagnostics blockers = faults_of_interface(core);
  Graph graph;
  try {
    graph = decompose_for(simplify(core), try_raising, target);
  } catch (const Error& error) {
    blockers = concat(blockers, error.diagnostics);
  }
  throw_errors(blockers);
  return rewrite(graph, [](Lowering& op) { copy_resolved(op, Growth::allowed); });
}

/// Lists the calls of a graph none of whose nodes is declined.
class Program {
 public:
  explicit Program(const Graph& core) : graph{core.name, core.inputs} {
    for (const Node& node : core.nodes)
      if (has_trait(node, Trait::reshapes)) sources_[node.outputs[0]] = source_of(node.inputs[0]);
    std::vector<std::pair<Value, Value>> copies;
    for (const Value& output : core.outputs) {
      const Value own = graph.outputs.emplace_back(output.name(), output.type()), source = source_of(output);
      const bool is_computed = !source.is_weight() && !std::ranges::contains(core.inputs, source);
      if (!is_computed || !outputs_.emplace(source, own).second) copies.emplace_back(own, source);
    }

    for (const Node& node : core.nodes) add(calls_for(node), node.origin);
    for (const auto& [output, source] : copies) {
      const Node copy{std::string(core_dialect), "Identity", {source}, {output}};
      Layer layer(copy);
      layer.copy(output, View::whole(output), source, View::whole(source));
      add(layer.calls, {"output", output.name()});
    }
  }

  Graph graph;
  Library library;

 private:
  [[nodiscard]] Value source_of(const Value& value) const {
    return sources_.contains(value) ? sources_.at(value) : value;
  }

  [[nodiscard]] Value memory_of(const Value& value) const {
    const Value source = source_of(value);
    return outputs_.contains(source) ? outputs_.at(source) : source;
  }

  void add(const std::vector<Call>& calls, const Origin& origin) {
    const auto dtype = [](const Values& values, size_t k) {
      return k < values.size() && values[k] ? values[k].dtype() : DType::undefined;
    };
    const auto memory = [&](const Value& value) { return memory_of(value); };
    for (const Call& call : calls) {
      const Kernel kernel = library.use(
          call.kernel, {dtype(call.inputs, 0), dtype(call.inputs, 1), dtype(call.outputs, 0), call.function});
      Node& node = graph.nodes.emplace_back(std::string(format), kernel.name, mapped(call.inputs, memory),
                                            mapped(call.outputs, memory), call.settings);
      node.name = kernel.settings_type;
      node.origin = origin;
      node.attributes.emplace_back(can_fail, kernel.can_fail);
      node.attributes.emplace_back(works_in_place, in_place_kernels.contains(call.kernel));
    }
  }

  /// What each renamed value first was, and the output that a value is computed straight into.
  ValueMap<Value> sources_, outputs_;
};

}  // namespace

std::optional<Graph> with_batch_of_one(const Graph& core) {
  const auto is_batched = [](const Value& input) {
    return input.has_shape() && input.rank() > 0 && input.dim(0).is_symbol();
  };
  if (core.inputs.empty() || !is_batched(core.inputs[0]) || !takes_batch(core, 1)) return std::nullopt;
  return fix_batch(core, 1);
}

Model raise(const Graph& core, const Model&, const RaiseOptions& options) {
  const auto single = options.keeps_batch ? std::nullopt : with_batch_of_one(core);
  const Program program(decomposed(single.value_or(core)));
  Model model{std::string(format), program.graph};
  model.remainder = program.library.text();
  if (single)
    model.diagnostics.emplace_back(
        Severity::note, code::constraint,
        fmt::format("{} is fixed at 1; --batch, --dim or --shape gives it another size", core.inputs[0].dim(0)));
  return model;
}

Texts written_ops() {
  return mapped(rules(), [](const auto& rule) { return std::string(rule.first); });
}

}  // namespace nncv::c
