#include "formats/onnx/protos.h"
#include "graph/walk.h"

namespace nncv::onnx {
namespace {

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
    std::ranges::copy_if(weights_of(model_.graph), std::back_inserter(weights),
                         [&](const Value& weight) { return !placed_.contains(weight); });
    write(model_.graph, weights, message);
  }

 private:
  void write(const Graph& graph, const Values& weights, proto::GraphProto& message) {
    if (!message.ParseFromString(graph.remainder)) std::unreachable();  // The reader made it.
    const auto overridable = std::move(*message.mutable_input());
    for (const auto& info : message.value_info()) annotations_[info.name()] = info;
    message.clear_input();
    message.clear_value_info();
    message.set_name(graph.name.empty() ? "graph" : graph.name);

    for (const Value& input : graph.inputs) describe(input, *message.add_input());
    for (const Value& output : graph.outputs) describe(output, *message.add_output());
    std::set<std::string> stored;
    for (const Value& weight : weights) {
      proto::TensorProto& tensor = *message.add_initializer();
      tensor.set_name(*stored.insert(names_(weight)).first);
      store_weight_(*weight.known(), tensor);
    }
    for (const auto& input : overridable)
      if (stored.contains(input.name())) *message.add_input() = input;

    UniqueNames node_names;
    for (const Node& node : graph.nodes) {
      write(node, node.name.empty() ? "" : node_names.claim(node.name), *message.add_node());
      for (const Value& output : node.outputs)
        if (output && output.dtype() != DType::undefined && !std::ranges::contains(graph.outputs, output))
          describe(output, *message.add_value_info());
    }
  }

  void write(const Node& node, const std::string& name, proto::NodeProto& message) {
    if (!message.ParseFromString(node.remainder)) std::unreachable();
    const size_t colon = node.op.find(':');
    message.set_op_type(node.op.substr(0, colon));
    if (colon != std::string::npos) message.set_overload(node.op.substr(colon + 1));
    if (node.dialect != dialect) message.set_domain(node.dialect);
    if (!name.empty()) message.set_name(name);
    for (const Value& input : node.inputs) message.add_input(names_(input));
    for (const Value& output : node.outputs) message.add_output(names_(output));
    for (const Attribute& attribute : node.attributes) write_attribute(attribute, *message.add_attribute());
    for (const Subgraph& subgraph : node.subgraphs) {
      proto::AttributeProto& attribute = *message.add_attribute();
      attribute.set_name(subgraph.name);
      attribute.set_type(proto::AttributeProto::GRAPH);
      write(*subgraph.graph, subgraph.graph->weights, *attribute.mutable_g());
    }
  }

  void describe(const Value& value, proto::ValueInfoProto& info) {
    if (const auto annotated = annotations_.find(value.name()); annotated != annotations_.end())
      info = annotated->second;
    info.set_name(names_(value));
    info.clear_type();
    if (value.dtype() != DType::undefined) write_type(value.type(), model_.symbol_spellings, *info.mutable_type());
  }

  const Model& model_;
  const StoreWeight& store_weight_;
  ValueNames names_;
  /// The weights that some graph lists as its own. The others go to the main graph.
  ValueSet placed_;
  std::map<std::string, proto::ValueInfoProto> annotations_;
};

}  // namespace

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

void write_graph(const Model& model, const StoreWeight& store_weight, proto::GraphProto& message) {
  GraphWriter(model, store_weight).write_main(message);
}

}  // namespace nncv::onnx
