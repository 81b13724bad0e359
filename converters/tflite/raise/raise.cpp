#include "converters/tflite/raise/raise.h"

#include "converters/tflite/raise/stages.h"
#include "formats/images/pixel_convention.h"
#include "formats/records/labels.h"
#include "graph/walk.h"
#include "passes/decompose/decompose.h"
#include "passes/decompose/on_request.h"
#include "passes/empty_tensors.h"
#include "passes/fold_constants.h"
#include "passes/sequences.h"
#include "passes/simplify/simplify.h"

namespace nncv::tflite {
namespace {

bool spell_otherwise(Lowering& op) {
  using namespace decompose;
  return skip_empty_work(op) || global_pool(op) || transposed_convolution(op) || recurrent_layer(op) || forest(op);
}

Graph raisable(const Graph& core) {
  return decompose_for(with_constants_folded(core), raise_node, "TFLite", spell_otherwise);
}

Graph raise_graph(const Graph& core, WeightStorage storage) {
  Graph graph{core.name, core.inputs, core.outputs};
  for (const Node& core_node : core.nodes) {
    for (Node& node : raise_node(core_node)) {
      for (Subgraph& subgraph : node.subgraphs)
        subgraph.graph = std::make_shared<Graph>(raise_graph(*subgraph.graph, storage));
      node.captures = captures_of(node.subgraphs);
      graph.nodes.push_back(std::move(node));
    }
  }
  const Values ports = mapped(core.outputs, [](const Value& output) { return Value(output.name(), output.type()); });
  for (Value& output : graph.outputs)
    if (output.known() != nullptr) output = constant(*output.known());
  drop_aliases(graph);
  narrow_indices(graph);
  fuse_layers(graph);
  compute_in_integers(graph);
  shrink_weights(graph, storage);
  settle_reshapes(graph);
  separate_tensors(graph, ports);
  pass_captures(graph);
  for (Node& node : graph.nodes) node.version = version_of(node);
  return graph;
}

}  // namespace

Model raise(const Graph& core, const Model& source, const RaiseOptions&) {
  for (const Value& port : concat(core.inputs, core.outputs))
    require(port.type().is_tensor() && port.dtype() != DType::string,
            fmt::format("writing \"{}\", of {}, for TFLite is not supported", port.name(), port.type().dtype_text()));
  const Graph plain = raisable(simplify(with_float_layers(with_sequences_as_matrices(core)), writes_whole));
  const Graph laid_out = raisable(simplify(with_layers_raised(with_constants_folded(plain))));
  Model model{std::string(dialect), raise_graph(laid_out, weight_storage_of(core))};
  model.graph.weights = weights_of(model.graph);
  if (source.format == dialect) model.aliases = source.aliases;
  model.metadata = as_onnx_metadata(stored_pixels(source.metadata));
  if (const Texts labels = stored_labels(source.metadata); !labels.empty())
    model.metadata = concat(model.metadata, labels_as_metadata(labels));
  if (rounds_in_integers(model.graph))
    model.diagnostics.emplace_back(
        Severity::note, code::unsupported,
        "LiteRT's integer kernels may round a result to the step beside the one that was verified");
  return model;
}

}  // namespace nncv::tflite
