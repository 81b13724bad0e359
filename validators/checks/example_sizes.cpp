// `run` infers shapes again once it has its inputs, and can then see more than free sizes let `check` see.
#include "converters/lower.h"
#include "reference/reference.h"
#include "validators/checks/checks.h"
#include "validators/checks/size_rules.h"

namespace nncv {
namespace {

// For the batch, and for other axes.
constexpr auto examples = std::to_array<std::pair<int64_t, int64_t>>({{2, 32}, {1, 224}, {1, 512}, {1, 1}});

bool is_error(const Diagnostic& diagnostic) { return diagnostic.severity == Severity::error; }
bool has_open_rank(const Value& value) { return value.type().is_tensor() && !value.has_shape(); }

bool hides_shapes(const Node& node) {
  return std::ranges::any_of(node.outputs, [](const Value& output) {
    return !output.has_shape() || std::ranges::any_of(output.shape(), &Dim::depends_on_data);
  });
}

// As when a model runs, a branch is looked into only once the sizes say that it is taken.
Translation with_types(const Graph& core, std::vector<Type> types) {
  const auto rule = [](Lowering& op) {
    const bool is_decided = op.node().op == "If" && op.input(0).known() != nullptr;
    op.node().subgraphs.empty() || is_decided ? op.copy() : op.copy_unopened();
  };
  return translate(core, {rule, reference::evaluate, std::move(types)});
}

Diagnostics new_errors(Translation tried, const Diagnostics& known) {
  Diagnostics errors = concat(tried.diagnostics, operand_faults(tried.graph));
  std::erase_if(errors, [&](const Diagnostic& error) {
    return !is_error(error) || std::ranges::any_of(known, [&](const Diagnostic& old) {
      return is_error(old) && old.code != code::needs_shape && old.origin == error.origin;
    });
  });
  return errors;
}

std::string text_of(const Bindings& sizes) {
  const Texts settings = mapped(sizes, [](const auto& size) { return fmt::format("{}={}", size.first, size.second); });
  return fmt::format("{}", fmt::join(settings, ", "));
}

// A fault that is the same at every size is certain. One that changes may only call for yet another size.
Diagnostics verdict_on(const std::vector<Diagnostics>& failures, const Bindings& first_sizes) {
  return mapped(failures.front(), [&](Diagnostic fault) {
    if (std::ranges::all_of(failures, [&](const Diagnostics& other) { return std::ranges::contains(other, fault); }))
      return fault;
    fault.severity = Severity::warning;
    fault.note = fmt::format("found with {}, and no other size that was tried works; check yours with --dim",
                             text_of(first_sizes));
    return fault;
  });
}

}  // namespace

std::vector<std::pair<std::string, int64_t>> wanted_sizes(const Values& inputs, int64_t batch, int64_t other) {
  std::vector<std::pair<std::string, int64_t>> wanted;
  for (const Value& input : inputs)
    for (int64_t axis = 0; input.has_shape() && axis < input.rank(); ++axis)
      if (input.dim(axis).is_symbol()) wanted.emplace_back(input.dim(axis).text(), axis == 0 ? batch : other);
  return wanted;
}

std::vector<Type> types_with(const Values& inputs, const Bindings& sizes) {
  return mapped(inputs, [&](const Value& input) {
    if (!input.has_shape()) return input.type();
    return input.type().with_shape(mapped(input.shape(), [&](const Dim& dim) { return dim.substitute(sizes); }));
  });
}

Diagnostics try_example_sizes(const Model& model, const Translation& lowered, Diagnostics found) {
  const Values& inputs = model.graph.inputs;
  if (const auto open = std::ranges::find_if(inputs, has_open_rank); open != inputs.end()) {
    // A run learns the rank from its inputs, so the nodes that wait for it are not at fault.
    std::erase_if(found, [](const Diagnostic& fault) { return fault.code == code::needs_shape; });
    return concat(found,
                  {{Severity::warning, code::needs_shape,
                    fmt::format("the input \"{}\" has no declared shape, so what follows from it is not checked; "
                                "give one with --shape",
                                open->name())}});
  }
  const bool needs_shapes = std::ranges::contains(found, code::needs_shape, &Diagnostic::code);
  if (wanted_sizes(inputs, 1, 1).empty() || (!needs_shapes && status_of(found) != Status::fine)) return found;

  const SizeRules rules(lowered.graph.constraints);
  std::vector<Diagnostics> failures;
  Bindings first_sizes;
  for (const auto& [batch, other] : examples) {
    const auto sizes = rules.example(wanted_sizes(inputs, batch, other));
    if (!sizes) continue;
    if (!needs_shapes && std::ranges::none_of(lowered.graph.nodes, hides_shapes)) return found;
    const std::vector<Type> types = types_with(inputs, *sizes);
    if (failures.empty()) first_sizes = *sizes;
    failures.push_back(new_errors(needs_shapes ? lower(model, types) : with_types(lowered.graph, types), found));
    if (!failures.back().empty()) continue;
    for (Diagnostic& call : found)
      if (call.code == code::needs_shape)
        call = {Severity::note, call.code,
                fmt::format("it works with fixed sizes only, so the rest is checked for {}", text_of(*sizes)),
                call.origin};
    return found;
  }
  if (failures.empty())
    return concat(found, {{Severity::warning, code::constraint,
                           "no sizes were found that meet all the constraints; check yours with --dim"}});
  for (const Diagnostic& fault : verdict_on(failures, first_sizes))
    if (fault.code != code::needs_shape) found.push_back(fault);
  return found;
}

}  // namespace nncv
