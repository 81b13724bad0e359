#include "validators/verify/batch.h"

#include "graph/base/limits.h"
#include "graph/ops/op.h"
#include "inputs/inputs.h"
#include "inputs/random.h"
#include "passes/batch/batch_trace.h"

namespace nncv {
namespace {

constexpr int64_t parts = 3;

// The share of one of the batch's parts in each tensor.
Data part_of(const Values& values, const Data& data, const BatchTrace& trace, const Bindings& sizes, int64_t part_size,
             int64_t part) {
  return mapped(iota(0, std::ssize(data)), [&](int64_t k) -> Datum {
    const auto place = trace.place_of(values[k]);
    if (!place || place->run.depends_on_data()) return data[k];
    const Tensor& whole = data[k].tensor();
    const Ints& extents = whole.extents();
    const Ints part_extents = replaced(extents, place->axis, extents[place->axis] / parts);
    if (whole.count() == 0) return whole.reshaped(part_extents);
    const int64_t length = place->run.substitute(sizes).value() * part_size * product(drop(extents, place->axis + 1));
    const Tensor share = whole.strided({whole.count() / (parts * length), length}, {parts * length, 1}, part * length);
    return share.reshaped(part_extents);
  });
}

Tensor repeated_along(const Tensor& tensor, int64_t axis, int64_t size) {
  const Ints& extents = tensor.extents();
  const int64_t run = product(drop(extents, axis)), wanted_run = size * product(drop(extents, axis + 1));
  const Ints wanted = replaced(extents, axis, size);
  return tensor.take(wanted, mapped(iota(0, product(wanted)),
                                    [&](int64_t k) { return (k / wanted_run * run) + (k % wanted_run % run); }));
}

}  // namespace

Data batch_of_inputs(const Graph& graph, GivenInputs given, uint64_t seed) {
  for (size_t k = 0; k < given.size(); ++k) {
    const Value& input = graph.inputs[k];
    if (!given[k] || !input.type().is_tensor() || !input.has_shape()) continue;
    for (int64_t axis = 0; axis < input.rank(); ++axis) {
      const Tensor tensor = given[k]->tensor();
      if (!input.dim(axis).is_constant() || input.dim(axis) == tensor.extents()[axis]) continue;
      if (tensor.count() == 0) fail(code::bad_input, "what is given for \"{}\" holds no sample", input.name());
      given[k] = repeated_along(tensor, axis, input.dim(axis).value());
    }
  }
  return random_inputs(graph, std::move(given), seed);
}

std::optional<std::string> verify_batch(const Graph& original, const Rebatched& freed, const GivenInputs& given,
                                        uint64_t seed, const Tolerance& tolerance, const RunOptions& device) {
  const Graph& graph = freed.graph;
  if (std::ranges::any_of(graph.nodes, has_effect)) return "the model draws random numbers or talks to another process";
  BatchTrace trace(batch_symbol(graph).value());
  for (const Node& node : graph.nodes) trace.follow(node);

  Data inputs;
  Bindings sizes;
  std::vector<Data> singly;
  try {
    inputs = batch_of_inputs(fix_batch(graph, parts * freed.original_size), given, seed);
    sizes = bind_symbols(graph.inputs, {inputs.begin(), inputs.end()}).value();
    const auto bound = limits::bound_loops();
    Session session(original, device);
    for (int64_t part = 0; part < parts; ++part)
      singly.push_back(session.run(part_of(graph.inputs, inputs, trace, sizes, freed.original_size, part)));
  } catch (const Error& error) {
    if (!given.empty() && error.diagnostics.front().code != code::not_verified) throw;
    return fmt::format("the source does not run on random inputs: {}", error.what());
  }

  const Data together = Session(graph, device).run(inputs);
  for (int64_t part = 0; part < parts; ++part) {
    const Data got = part_of(graph.outputs, together, trace, sizes, freed.original_size, part);
    for (size_t k = 0; k < got.size(); ++k)
      if (const auto difference = compare(got[k], singly[part][k], tolerance).difference)
        fail(code::unsupported,
             "the batch cannot be freed: in a larger batch, the output \"{}\" is not that of single runs: {}",
             graph.outputs[k].name(), *difference);
  }
  return std::nullopt;
}

}  // namespace nncv
