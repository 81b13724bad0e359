#include "graph/build/translator.h"

#include "graph/base/blame.h"
#include "graph/base/limits.h"
#include "graph/walk.h"

namespace nncv {
namespace {

// Abandons a node whose fault, or whose input's, has been reported.
struct AlreadyReported {};

// A function that calls another twice, or a loop that is built twice within another, doubles the work at each level.
void count_unrolled(const Graph& body) {
  if (!limits::Allowance::spend(limits::Work::unrolling, std::max(std::ssize(body.nodes), limits::least_body_nodes)))
    fail(code::too_large, "the model's functions and subgraphs unroll to more than {} nodes", limits::unrolled_nodes);
}

bool clashes(const Type& declared, const Type& inferred) {
  if (declared.dtype != DType::undefined && declared.dtype != inferred.dtype) return true;
  const auto fits = [](const Dim& a, const Dim& b) { return !a.is_constant() || !b.is_constant() || a == b; };
  return declared.shape && inferred.shape && !std::ranges::equal(*declared.shape, *inferred.shape, fits);
}

}  // namespace

Translation translate(const Graph& graph, const TranslationOptions& options) {
  const limits::Allowance allowance(limits::Work::unrolling,
                                    limits::unrolled_nodes + (limits::unrolled_per_node * std::ssize(graph.nodes)));
  Translation result;
  Builder builder(options.evaluate);
  Translator translator(options, result.diagnostics, builder);
  try {
    result.graph = translator.translate(
        graph, options.input_types.empty() ? mapped(graph.inputs, &Value::type) : options.input_types);
  } catch (const AlreadyReported&) {
    result.graph = builder.finish({});
  }
  result.values = translator.take_values();
  return result;
}

Graph rewrite(const Graph& graph, const TranslationOptions& options) {
  Translation result = translate(graph, options);
  throw_errors(result.diagnostics);
  prune(result.graph, has_effect);
  return std::move(result.graph);
}

Translator::Translator(const Translator& outer, Builder& builder)
    : options_(outer.options_),
      diagnostics_(outer.diagnostics_),
      builder_(builder),
      outer_(&outer),
      depth_(outer.depth_ + 1) {
  if (depth_ > limits::nesting) fail(code::too_large, "graphs are nested more than {} deep", limits::nesting);
}

Graph Translator::translate(const Graph& graph, const std::vector<Type>& input_types) {
  if (input_types.size() != graph.inputs.size())
    fail(code::wrong_arity, "the subgraph takes {} inputs, but gets {}", graph.inputs.size(), input_types.size());
  builder_.reserve(2 * graph.nodes.size());
  Values inputs;
  for (size_t k = 0; k < input_types.size(); ++k)
    inputs.push_back(builder_.add_input(graph.inputs[k].name(), input_types[k]));

  // Whatever a rule has made of an output, it keeps its name.
  Values outputs = append(graph, inputs);
  for (size_t k = 0; k < outputs.size() && outer_ == nullptr; ++k) {
    const std::string& name = graph.outputs[k].name();
    if (outputs[k].name() == name) continue;
    outputs[k] = Emitter(builder_, {}).emit("Identity", {outputs[k]});
    outputs[k].set_name(name);
  }
  Graph result = builder_.finish(outputs);
  result.name = graph.name;
  result.notes = graph.notes;
  if (outer_ != nullptr) prune(result, has_effect);
  return result;
}

Values Translator::append(const Graph& graph, const Values& inputs) {
  if (outer_ != nullptr) count_unrolled(graph);
  values_.reserve(graph.nodes.size());
  for (size_t k = 0; k < graph.inputs.size(); ++k) values_[graph.inputs[k]] = k < inputs.size() ? inputs[k] : Value();
  bool sound = true;
  for (const Node& node : graph.nodes) {
    if (attempt(node.origin, [&] { lower(graph, node); })) continue;
    lost_.insert(node.outputs.begin(), node.outputs.end());
    sound = false;
  }
  Values outputs;
  for (const Value& output : graph.outputs) sound &= attempt({}, [&] { outputs.push_back(find(output)); });
  if (!sound) throw AlreadyReported();
  return outputs;
}

template <class Step>
bool Translator::attempt(const Origin& origin, Step step) {
  try {
    on_behalf_of(origin, step);
    return true;
  } catch (Error& error) {
    for (Diagnostic& diagnostic : error.diagnostics) report(std::move(diagnostic));
  } catch (const AlreadyReported&) {  // NOLINT(bugprone-empty-catch)
  }
  return false;
}

void Translator::lower(const Graph& graph, const Node& node) {
  const limits::Allowance allowance(limits::Work::emitting, limits::nodes_of_one_op);
  Lowering op(*this, graph, node);
  options_.rule(op);
  if (const Attributes unread = op.unread(); !unread.empty() && node.dialect != core_dialect)
    fail(code::unsupported, "the attribute \"{}\" is not supported",
         fmt::join(mapped(unread, &Attribute::name), "\", \""));
  for (const Value& output : node.outputs)
    if (output && !values_.contains(output)) left_out_[output] = node.origin;
}

Value Translator::find(const Value& old) const {
  if (!old) return old;
  for (const Translator* scope = this; scope != nullptr; scope = scope->outer_) {
    if (scope->lost_.contains(old)) throw AlreadyReported();
    if (const auto found = scope->values_.find(old); found != scope->values_.end()) return found->second;
    if (const auto found = scope->left_out_.find(old); found != scope->left_out_.end() && !old.is_weight())
      throw Error({{Severity::error, code::unsupported, fmt::format("its output \"{}\" is not supported", old.name()),
                    found->second}});
  }
  if (!old.is_weight()) fail(code::undefined_value, "nothing defines \"{}\"", old.name());
  return old;
}

void Translator::bind(const Value& old, const Value& value, const Origin& origin) {
  if (value.name().empty()) value.set_name(old.name());
  values_[old] = value;
  lost_.erase(old);
  // A loop's body is first tried with narrower types than it ends up with, so only the outermost graph is held to its
  // word.
  if (options_.checks_declarations && outer_ == nullptr && clashes(old.type(), value.type()))
    report({Severity::warning, code::stale_declaration,
            fmt::format("the file declares \"{}\" as {}, but it is {}", old.name(), old.type(), value.type()), origin});
}

void Translator::report(Diagnostic diagnostic) {
  // Once a limit is reached, many nodes run into it.
  if (diagnostic.code == code::too_large &&
      std::ranges::contains(diagnostics_, diagnostic.message, &Diagnostic::message))
    return;
  // A body that is built again repeats itself.
  if (outer_ == nullptr || !std::ranges::contains(diagnostics_, diagnostic))
    diagnostics_.push_back(std::move(diagnostic));
}

int64_t Translator::version_of(const std::string& dialect) const {
  const auto found = options_.versions.find(dialect);
  return found == options_.versions.end() ? 0 : found->second;
}

}  // namespace nncv
