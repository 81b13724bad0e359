#include "converters/onnx/raise/raise.h"

#include "converters/onnx/raise/adjustments.h"
#include "converters/onnx/raise/nodes.h"
#include "converters/onnx/raise/runtime_types.h"
#include "converters/raising.h"
#include "formats/images/pixel_convention.h"
#include "formats/onnx/schema.h"
#include "formats/text/text.h"
#include "graph/ops/attention.h"
#include "graph/walk.h"
#include "passes/decompose/decompose.h"
#include "passes/simplify/simplify.h"

namespace nncv::onnx {
namespace {

constexpr int64_t usual_opset = 17;

/// Raises a graph none of whose nodes the opset declines.
class GraphRaiser {
 public:
  explicit GraphRaiser(int64_t opset) : opset_(opset) {}

  Graph raise_graph(const Graph& core, bool is_main) {
    Graph graph{.name = core.name, .inputs = core.inputs, .outputs = core.outputs, .notes = core.notes};
    ValueSet written;
    for (const Node& core_node : core.nodes) {
      Node node = raise_node(core_node, opset_);
      if (node.origin.is_named || node.origin.node != node.outputs[0].name()) node.name = node.origin.node;
      // With exact sums of bytes, ONNX Runtime rewrites each weight's zero point, and fails on one that is shared.
      if (node.op != "DequantizeLinear" || !node.inputs[0].is_weight())
        for (Value& input : node.inputs) input = shared(input);
      for (Subgraph& subgraph : node.subgraphs)
        subgraph.graph = std::make_shared<const Graph>(raise_graph(*subgraph.graph, false));
      written.insert(node.outputs.begin(), node.outputs.end());
      domains.insert(node.dialect);
      graph.nodes.push_back(std::move(node));
    }
    // Runtimes want each output of a subgraph to come from a node of its own.
    for (Value& output : graph.outputs) {
      if (written.erase(output) > 0 || is_main) continue;
      const Value source = std::exchange(output, Value("", output.type()));
      graph.nodes.push_back({std::string(dialect), "Identity", {source}, {output}});
    }
    return graph;
  }

  std::set<std::string> domains = {std::string(dialect)};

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

bool repeat_mask_for_each_query(Lowering& op) {
  if (!lacks_query_axis(op.node())) return false;
  const Value mask = op.input(ops::mask);
  const Shape rows = concat(first(mask.shape(), mask.rank() - 2), {op.input(0).dim(-2), mask.dim(-1)});
  op.become("Attention", replaced(op.inputs(), ops::mask, op.expand(mask, rows)));
  return true;
}

int64_t version_of(const std::string& domain, const Model& source, const Graph& core, int64_t opset) {
  bool is_as_read = false;
  for_each_node(core, [&](const Node& node) { is_as_read |= is_carried(node) && node.dialect == domain; });
  if (domain == dialect) return opset;
  if (domain == ml_dialect && !is_as_read) return ml_opset_for(opset);
  return source.versions.contains(domain) ? source.versions.at(domain) : 1;
}

// nncv's text holds an ONNX model's own metadata, beside two facts that were true of the old file.
Metadata metadata_from(const Model& source) {
  Metadata metadata = as_onnx_metadata(stored_pixels(source.metadata));
  if (source.format != text::format) return metadata;
  for (const auto& entry : source.metadata)
    if (entry.first != "producer" && entry.first != "IR version" &&
        !std::ranges::contains(metadata, entry.first, &Metadata::value_type::first))
      metadata.push_back(entry);
  return metadata;
}

int64_t least_opset(const Model& source, const RaiseOptions& options) {
  if (options.opset != 0) return options.opset;
  const auto own = source.versions.find(std::string(dialect));
  const int64_t opset = own == source.versions.end() ? usual_opset : std::max(own->second, oldest_written_opset);
  return options.least_opset == 0 ? opset : std::max<int64_t>({opset, usual_opset, options.least_opset});
}

Model raise_at(const Graph& core, const Model& source, int64_t opset) {
  const RuntimeTypes types(core, source, opset);
  const auto try_raising = [&](const Node& node) {
    raise_node(node, opset);
    types.require_kernel(node);
    const bool is_standard = is_carried(node) && node.dialect == dialect && !node.op.ends_with(misplaced_vendor_op);
    require(!is_standard || opset == source.versions.at(node.dialect), "an op whose operands' types are not known");
  };
  const auto own_spelling = [&](Lowering& op) {
    return (onnx::has_op("Attention", opset) && repeat_mask_for_each_query(op)) || types.widen(op);
  };
  const Graph plain = decompose_for(core, try_raising, fmt::format("opset {}", opset), own_spelling);

  GraphRaiser raiser(opset);
  Model model{"onnx", raiser.raise_graph(plain, true)};
  for (const std::string& domain : raiser.domains) model.versions[domain] = version_of(domain, source, core, opset);
  model.symbol_spellings = source.symbol_spellings;
  model.metadata = metadata_from(source);
  model.notes = source.notes;
  model.value_notes = source.value_notes;
  model.has_external_data = source.has_external_data;
  if (source.format == "onnx") model.remainder = source.remainder;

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
  for (int64_t opset = least_opset(source, options); opset < newest_opset; ++opset) {
    try {
      return raise_at(core, source, opset);
    } catch (const Error& error) {
      if (status_of(error.diagnostics) != Status::unsupported) throw;
    }
  }
  return raise_at(core, source, newest_opset);
}

bool writes_whole(std::string_view op, const Model& source, const RaiseOptions& options) {
  const int64_t opset = least_opset(source, options);
  return op == sliced_shape ? opset >= 15 : has_op(std::string(op), opset);
}

}  // namespace nncv::onnx
