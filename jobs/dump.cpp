#include "jobs/dump.h"

#include "converters/format.h"
#include "converters/lower.h"
#include "converters/text/core.h"
#include "formats/paddle/code.h"
#include "formats/text/dot.h"
#include "graph/walk.h"
#include "jobs/page/page.h"

namespace nncv::jobs {
namespace {

// A faulty model has no outputs to say which of its nodes are needed.
Model as_core(const Model& model, const Translation& lowered) {
  Graph core = lowered.graph;
  if (!core.outputs.empty()) prune(core, has_effect);
  Model shown = text::raise(core, model, {});
  shown.optional_inputs = model.optional_inputs;
  shown.files = model.files;
  return shown;
}

Model in_dialect_of(const Format& format, const Model& model, bool through_core) {
  return model.format == format.name && !through_core ? model : format.writing.raise(lower_whole(model), model, {});
}

}  // namespace

Dump dump(const Context& context, const Path& path, const LoadOptions& loading, const DumpOptions& options) {
  const ContextScope scope(context);
  const Model model = load_only_model(path, loading);
  if (options.style == DumpOptions::Style::paddle)
    return {paddle::program_to_code(in_dialect_of(format_named("pdmodel"), model, options.shows_core))};
  if (options.style == DumpOptions::Style::torch) return {in_dialect_of(format_named("py"), model, true).remainder};
  if (options.style == DumpOptions::Style::html)
    return {page::html_of(options.shows_core ? as_core(model, lower(model)) : model), lower(model).diagnostics};

  const Translation lowered = lower(model);
  const Model shown = options.shows_core ? as_core(model, lowered) : model;
  const TypeOf type_of = [&](const Value& value) { return inferred_type(lowered, value); };
  const auto is_constant = [&](const Value& value) {
    const auto found = lowered.values.find(value);
    const Value& made = found == lowered.values.end() ? value : found->second;
    return made.known() != nullptr || std::ranges::contains(shown.unfilled, value);
  };
  const bool draws = options.style == DumpOptions::Style::dot;
  return {draws ? drawing(shown.graph, type_of, is_constant) : listing(shown, type_of), lowered.diagnostics};
}

}  // namespace nncv::jobs
