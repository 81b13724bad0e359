#pragma once

#include "graph/build/translator.h"

namespace nncv {

/// Turns a model into a core graph, and reports all its faults, those found in reading it too.
/// `input_types`, if any are given, replace those that the model declares. Weights that have no values become further
/// inputs.
Translation lower(const Model& model, std::vector<Type> input_types = {});

/// The same for a rewrite within the model's format: see `is_carried`. It carries the dialect's kept ops, unknown ones,
/// and those whose operands' types nobody knows.
Translation lower_carrying(const Model& model, std::vector<Type> input_types = {});
using Lower = Translation (*)(const Model&, std::vector<Type>);
/// Whether that differs from lowering it.
bool has_ops_to_carry(const Model& model);
/// Drops the nodes that only say what the carried ones mean.
Graph without_meanings(Graph graph);

/// For a caller that needs the whole graph: errors are thrown, nodes that no output needs are left out, and the graph
/// makes as many evaluations as the model asks for.
Graph whole_graph(const Model& model, Translation lowered);
Graph lower_whole(const Model& model, std::vector<Type> input_types = {});

/// The same for one run. Each input of one element is taken as known, so a branch that it rules out is never lowered.
Graph lower_for_values(const Model& model, const Data& inputs);

/// The type that lowering found for one of the model's values, or else the declared one.
Type inferred_type(const Translation& lowered, const Value& value);

}  // namespace nncv
