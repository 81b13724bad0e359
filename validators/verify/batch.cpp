#include "validators/verify/batch.h"

#include "passes/batch/batch_trace.h"

namespace nncv {
namespace {

// The share of one of the batch's parts in each tensor.
Data part_of(const Values& values, const Data& data, const BatchTrace& trace, const Bindings& sizes, int64_t part_size,
             int64_t part, int64_t parts) {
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

GivenInputs fitted_to_batch(const Graph& graph, GivenInputs given) {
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
  return given;
}

Verdict verify_batch(const Graph& original, const Rebatched& freed, const GivenInputs& given, uint64_t seed,
                     const Tolerance& tolerance, const Effort& effort) {
  const Graph& graph = freed.graph;
  BatchTrace trace(batch_symbol(graph).value());
  for (const Node& node : graph.nodes) trace.follow(node);
  // The samples of a larger batch would get other random numbers.
  const int64_t parts = has_trait(graph, Trait::draws) ? 1 : 3;
  const auto share = [&](const Values& values, const Data& data, const Data& inputs, int64_t part) {
    const Bindings sizes = bind_symbols(graph.inputs, {inputs.begin(), inputs.end()}).value();
    return part_of(values, data, trace, sizes, freed.original_size, part, parts);
  };
  const auto in_parts = [&](const std::function<Data(int64_t)>& outputs_of) {
    return std::ranges::fold_left(mapped(iota(0, parts), std::cref(outputs_of)), Data(), concat<Datum>);
  };
  const auto singly = [&](const Data& inputs, const Contender::Run& run) {
    return in_parts([&](int64_t part) { return run(share(graph.inputs, inputs, inputs, part)); });
  };
  const auto together = [&](const Data& inputs, const Contender::Run& run) {
    const Data outputs = run(inputs);
    return in_parts([&](int64_t part) { return share(graph.outputs, outputs, inputs, part); });
  };

  Subject before(original, {}), after(graph, {});
  const Values outputs = std::ranges::fold_left(std::vector(parts, original.outputs), Values(), concat<Value>);
  Checker checker({"a single run", &before, singly}, {"a larger batch", &after, together}, outputs, tolerance,
                  "{} in a larger batch and {} in a single run");
  Graph large;
  try {
    large = fix_batch(graph, parts * freed.original_size);
  } catch (const Error& error) {
    if (status_of(error.diagnostics) != Status::invalid) throw;
    return {.differences = error.diagnostics, .basis = "in a larger batch"};
  }
  Prober prober(large, fitted_to_batch(large, given), seed);
  checker.try_probes(prober, effort);
  return checker.verdict();
}

}  // namespace nncv
