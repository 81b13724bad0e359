#include "converters/onnx/lower/families.h"
#include "formats/onnx/schema.h"

namespace nncv::onnx {
namespace {

/// A function's body as one call sees it.
Graph instantiate(Graph body, const Function& function, const Node& call, int64_t opset) {
  for (Node& node : body.nodes) {
    node.origin = call.origin;
    node.version = function.versions.contains(node.dialect) ? function.versions.at(node.dialect) : opset;
    for (Subgraph& subgraph : node.subgraphs)
      subgraph.graph = std::make_shared<const Graph>(instantiate(*subgraph.graph, function, call, opset));
    // The call's own subgraphs are not the body's, and stay as they are.
    const auto pass_on = [&](const std::string& name, const std::string& passed) {
      for (const Subgraph& subgraph : call.subgraphs)
        if (subgraph.name == passed) node.subgraphs.emplace_back(name, subgraph.graph);
    };
    if (node.dialect == subgraph_dialect) pass_on(node.op, node.op);
    for (Attribute& attribute : node.attributes) {
      const auto* reference = std::get_if<AttributeReference>(&attribute.content);
      if (reference == nullptr) continue;
      pass_on(attribute.name, reference->name);
      const Attribute* given = find_attribute(call.attributes, reference->name);
      if (given == nullptr) given = find_attribute(function.attributes, reference->name);
      attribute.content = given == nullptr ? Attribute::Content() : given->content;
    }
    std::erase_if(node.attributes, [](const Attribute& attribute) { return !attribute.is_set(); });
  }
  return body;
}

}  // namespace

void inline_function(Lowering& op, const Function& function) {
  for (const Attribute& attribute : op.node().attributes) op.ignore({attribute.name});
  const Values inputs = op.inputs();
  Graph body = instantiate(function.body, function, op.node(), op.version());
  // A standard body does not compute the outputs that the call leaves out.
  for (int64_t k = 0; k < std::ssize(body.outputs); ++k)
    if (k >= op.output_count() || !op.node().outputs[k]) body.outputs[k] = {};
  const Values outputs = op.inline_graph(body, inputs);
  // The body's names are its own, and would stand twice if it were called twice.
  for (const Value& output : outputs)
    if (output && !std::ranges::contains(inputs, output)) output.set_name("");
  op.set_outputs(outputs);
}

}  // namespace nncv::onnx
