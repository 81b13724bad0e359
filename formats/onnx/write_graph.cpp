#include "formats/onnx/notes.h"
#include "formats/onnx/protos.h"
#include "graph/walk.h"

namespace nncv::onnx {
namespace {

void write_attribute(const Attribute& attribute, proto::AttributeProto& message) {
  using Message = proto::AttributeProto;
  message.set_name(attribute.name);
  const auto write_as = [&]<class T>(Message::AttributeType type, void (*write)(const T&, Message&)) {
    const T* content = std::get_if<T>(&attribute.content);
    if (content == nullptr) return;
    message.set_type(type);
    write(*content, message);
  };
  write_as(Message::INT, +[](const int64_t& value, Message& to) { to.set_i(value); });
  write_as(Message::FLOAT, +[](const double& value, Message& to) { to.set_f(static_cast<float>(value)); });
  write_as(Message::STRING, +[](const std::string& value, Message& to) { to.set_s(value); });
  write_as(Message::INTS, +[](const Ints& list, Message& to) { to.mutable_ints()->Assign(list.begin(), list.end()); });
  write_as(
      Message::FLOATS, +[](const Reals& list, Message& to) { to.mutable_floats()->Assign(list.begin(), list.end()); });
  write_as(
      Message::STRINGS,
      +[](const Texts& list, Message& to) { to.mutable_strings()->Assign(list.begin(), list.end()); });
  write_as(Message::TENSOR, +[](const Tensor& tensor, Message& to) { write_tensor(tensor, *to.mutable_t()); });
  write_as(Message::TYPE_PROTO, +[](const Type& type, Message& to) { write_type(type, {}, *to.mutable_tp()); });
}

class GraphWriter {
 public:
  GraphWriter(const Model& model, const StoreWeight& store_weight)
      : model_(model), store_weight_(store_weight), names_(model.graph) {
    for_each_node(model.graph, [&](const Node& node) {
      for (const Subgraph& subgraph : node.subgraphs)
        placed_.insert(subgraph.graph->weights.begin(), subgraph.graph->weights.end());
    });
  }

  void write_main(proto::GraphProto& message) {
    Values weights = model_.graph.weights;
    placed_.insert(weights.begin(), weights.end());
    for (const Value& weight : weights_of(model_.graph))
      if (placed_.insert(weight).second) weights.push_back(weight);
    write(model_.graph, weights, message);
    for (const auto& [weight, type] : model_.optional_inputs) describe(weight, type, *message.add_input());
  }

 private:
  void write(const Graph& graph, const Values& weights, proto::GraphProto& message) {
    if (!message.ParseFromString(graph.remainder)) std::unreachable();  // The reader made it.
    std::map<std::string, proto::SparseTensorProto> sparse;
    for (auto& tensor : *message.mutable_sparse_initializer()) sparse[tensor.values().name()].Swap(&tensor);
    message.clear_sparse_initializer();
    write_notes(graph.notes, message);
    message.set_name(graph.name.empty() ? "graph" : graph.name);

    for (const Value& input : graph.inputs) describe(input, *message.add_input());
    for (const Value& output : graph.outputs) describe(output, *message.add_output());
    for (const Value& weight : weights) {
      if (const auto stored = sparse.find(weight.name()); stored != sparse.end()) {
        (*message.add_sparse_initializer() = stored->second).mutable_values()->set_name(names_(weight));
      } else {
        proto::TensorProto& tensor = *message.add_initializer();
        tensor.set_name(names_(weight));
        write_notes(notes_on(weight), tensor);
        store_weight_(*weight.known(), tensor);
      }
    }

    UniqueNames node_names;
    for (const Node& node : graph.nodes) {
      write(node, node.name.empty() ? "" : node_names.claim(node.name), *message.add_node());
      for (const Value& output : node.outputs)
        if (output && output.dtype() != DType::undefined && !std::ranges::contains(graph.outputs, output))
          describe(output, *message.add_value_info());
    }
  }

  void write(const Node& node, const std::string& name, proto::NodeProto& message) {
    write_attributes(node, message);
    const size_t colon = node.op.find(':');
    message.set_op_type(node.op.substr(0, colon));
    if (colon != std::string::npos) message.set_overload(node.op.substr(colon + 1));
    if (node.dialect != dialect) message.set_domain(node.dialect);
    if (!name.empty()) message.set_name(name);
    if (node.origin.notes) write_notes(*node.origin.notes, message);
    for (const Value& input : node.inputs) message.add_input(names_(input));
    for (const Value& output : node.outputs) message.add_output(names_(output));
    for (const Subgraph& subgraph : node.subgraphs) {
      proto::AttributeProto& attribute = *message.add_attribute();
      attribute.set_name(subgraph.name);
      attribute.set_type(proto::AttributeProto::GRAPH);
      write(*subgraph.graph, subgraph.graph->weights, *attribute.mutable_g());
    }
  }

  void describe(const Value& value, proto::ValueInfoProto& info) { describe(value, value.type(), info); }

  void describe(const Value& value, const Type& type, proto::ValueInfoProto& info) {
    info.set_name(names_(value));
    if (type.dtype != DType::undefined) write_type(type, model_.symbol_spellings, *info.mutable_type());
    write_notes_on_value(notes_on(value), info);
  }

  [[nodiscard]] Metadata notes_on(const Value& value) const {
    const auto found = model_.value_notes.find(value.name());
    return found == model_.value_notes.end() ? Metadata() : found->second;
  }

  const Model& model_;
  const StoreWeight& store_weight_;
  ValueNames names_;
  /// The weights that some graph lists as its own. The others go to the main graph.
  ValueSet placed_;
};

}  // namespace

void write_attributes(const Node& node, proto::NodeProto& message) {
  if (!message.ParseFromString(node.remainder)) std::unreachable();  // The reader made it.
  const Texts carried = mapped(message.attribute(), [](const auto& attribute) { return attribute.name(); });
  for (const Attribute& attribute : node.attributes)
    if (!std::ranges::contains(carried, attribute.name)) write_attribute(attribute, *message.add_attribute());
}

void write_graph(const Model& model, const StoreWeight& store_weight, proto::GraphProto& message) {
  GraphWriter(model, store_weight).write_main(message);
}

}  // namespace nncv::onnx
