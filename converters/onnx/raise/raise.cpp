#include "converters/onnx/raise/raise.h"

#include "converters/onnx/raise/nodes.h"
#include "converters/onnx/raise/runtime_types.h"
#include "formats/images/pixel_convention.h"
#include "formats/onnx/schema.h"
#include "graph/walk.h"
#include "passes/decompose/decompose.h"

namespace nncv::onnx {
namespace {

constexpr int64_t usual_opset = 17;

/// Raises a graph none of whose nodes the opset declines.
class GraphRaiser {
 public:
  explicit GraphRaiser(int64_t opset) : opset_(opset) {}

  Graph raise_graph(const Graph& core, bool is_main) {
    Graph graph{core.name, core.inputs, core.outputs};
    ValueSet written;
    for (const Node& core_node : core.nodes) {
      Node node = raise_node(core_node, opset_);
      if (node.origin.node != node.outputs[0].name()) node.name = node.origin.node;
      for (Value& input : node.inputs) input = shared(input);
      for (Subgraph& subgraph : node.subgraphs)
        subgraph.graph = std::make_shared<const Graph>(raise_graph(*subgraph.graph, false));
      written.insert(node.outputs.begin(), node.outputs.end());
      versions[node.dialect] = node.dialect == dialect ? opset_ : ml_opset_for(opset_);
      graph.nodes.push_back(std::move(node));
    }
    // Runtimes want each output of a subgraph to come from a node of its own.
    for (Value& output : graph.outputs) {
      if (written.erase(output) > 0 || is_main) continue;
      const Value source = std::exchange(output, Value("", output.type()));
      graph.nodes.push_back({std::string(dialect), "Identity", {source}, {output}});
    }
    inner_results.insert(written.begin(), written.end());
    return graph;
  }

  std::map<std::string, int64_t> versions;
  ValueSet inner_results;

 private:
  // Lowerings make the same few axes and bounds over and over.
  Value shared(const Value& value) {
    if (!value || !value.is_weight() || !value.name().empty() || value.known()->count() > Value::small ||
        value.dtype() == DType::string)
      return value;
    return constants_.try_emplace(value.type().text() + std::string(value.known()->bytes()), value).first->second;
  }

  int64_t opset_;
  std::map<std::string, Value> constants_;
};

Model raise_at(const Graph& core, const Model& source, int64_t opset) {
  const RuntimeTypes types(core, source, opset);
  const auto try_raising = [&](const Node& node) {
    raise_node(node, opset);
    types.require_kernel(node);
  };
  const Graph plain =
      decompose_for(core, try_raising, fmt::format("opset {}", opset), std::bind_front(&RuntimeTypes::widen, &types));
  GraphRaiser raiser(opset);
  Model model{"onnx", raiser.raise_graph(plain, true)};
  model.versions = raiser.versions;
  model.versions[std::string(dialect)] = opset;
  model.symbol_spellings = source.symbol_spellings;
  model.metadata = as_onnx_metadata(stored_pixels(source.metadata));
  if (source.format == "onnx") {
    model.remainder = source.remainder;
    model.graph.remainder = notes_on_values(source.graph);
  }

  // Whoever reads the file infers these again. ONNX's checker rejects a Resize unless it knows how many sizes there
  // are, which it cannot work out from the constants around a subgraph.
  for_each_node(model.graph, [&](const Node& node) {
    if (node.op == "Resize" && node.input(3) && node.input(3).type().is_fixed())
      raiser.inner_results.erase(node.input(3));
  });
  for (const Value& result : raiser.inner_results) result.set_type({});
  // ONNX's checker wants a shape for each output, though no runtime holds a model to it.
  for (size_t k = 0; k < core.outputs.size(); ++k) {
    const Value &output = model.graph.outputs[k], &declared = source.graph.outputs[k];
    if (!output.has_shape() && output.type().is_tensor())
      output.set_type(output.type().with_shape(unknown_shape(declared.has_shape() ? declared.rank() : 1)));
  }
  return model;
}

}  // namespace

Model raise(const Graph& core, const Model& source, const RaiseOptions& options) {
  if (options.opset != 0) {
    if (options.opset < oldest_written_opset || options.opset > newest_opset)
      fail(code::usage, "--opset takes {} to {}, not {}", oldest_written_opset, newest_opset, options.opset);
    return raise_at(core, source, options.opset);
  }
  const auto own = source.versions.find(std::string(dialect));
  for (int64_t opset = own == source.versions.end() ? usual_opset : std::max(own->second, oldest_written_opset);
       opset < newest_opset; ++opset) {
    try {
      return raise_at(core, source, opset);
    } catch (const Error& error) {
      if (status_of(error.diagnostics) != Status::unsupported) throw;
    }
  }
  return raise_at(core, source, newest_opset);
}

}  // namespace nncv::onnx
