#include "formats/io/wire.h"
#include "formats/onnx/notes.h"
#include "formats/onnx/protos.h"
#include "graph/base/blame.h"
#include "graph/walk.h"

namespace nncv::onnx {
namespace {

[[noreturn]] void damaged() {
  fail(code::damaged_file, "the file begins like an ONNX model, but is cut off or damaged");
}

/// Parses a message without one of its fields, and returns that field's occurrences.
std::vector<std::string_view> parse_without(std::string_view bytes, int field, google::protobuf::MessageLite& message) {
  const auto split = take_field(bytes, field);
  if (split && message.ParseFromString(split->rest)) return split->taken;
  expect_message_within_limits(bytes);
  damaged();
}

std::map<std::string, int64_t> versions_of(const auto& imports) {
  std::map<std::string, int64_t> versions;
  for (const proto::OperatorSetIdProto& opset : imports) versions[dialect_of(opset.domain())] = opset.version();
  return versions;
}

/// What all graphs of one file share.
struct Source {
  ExternalData external;
  SymbolNames symbols = {};
  Diagnostics diagnostics = {};
  Values unfilled = {};
  /// Whether an initializer that is listed as an input is that input's default. Up to IR version 3, all are listed.
  bool has_defaults = false;
  std::vector<OptionalInput> optional_inputs = {};
  std::map<std::string, Metadata> value_notes = {};

  void note(const std::string& name, const Metadata& notes) {
    if (!notes.empty()) value_notes.try_emplace(name, notes);
  }

  Type declared(const proto::TypeProto& type) {
    return read_type(type, [&](int, const StoredAxis& stored) {
      const std::string& name = stored.dim_param();
      return SymbolNames::is_usable(name) ? symbols.stored(name) : Dim::unknown();
    });
  }
};

// No standard op takes such a list, so it is only counted.
int opaque_items(const proto::AttributeProto& attribute) {
  return attribute.tensors_size() + attribute.sparse_tensors_size() + attribute.type_protos_size();
}

/// Whether an `Attribute` cannot say how it is stored.
bool is_carried(const proto::AttributeProto& attribute) {
  using Message = proto::AttributeProto;
  return attribute.has_sparse_tensor() || attribute.type() == Message::TENSORS ||
         attribute.type() == Message::SPARSE_TENSORS || attribute.type() == Message::TYPE_PROTOS;
}

Attribute read_attribute(const proto::AttributeProto& attribute, Source& source) {
  const std::string& name = attribute.name();
  if (!attribute.ref_attr_name().empty()) return {name, AttributeReference{attribute.ref_attr_name()}};
  // The oldest files do not say which field is in use, and an empty list has none.
  const auto is = [&](auto type, bool present) {
    return attribute.type() == type || (attribute.type() == proto::AttributeProto::UNDEFINED && present);
  };
  if (is(proto::AttributeProto::INT, attribute.has_i())) return {name, attribute.i()};
  if (is(proto::AttributeProto::FLOAT, attribute.has_f())) return {name, attribute.f()};
  if (is(proto::AttributeProto::STRING, attribute.has_s())) return {name, attribute.s()};
  if (is(proto::AttributeProto::INTS, attribute.ints_size() > 0)) return {name, listed<int64_t>(attribute.ints())};
  if (is(proto::AttributeProto::FLOATS, attribute.floats_size() > 0)) return {name, listed<double>(attribute.floats())};
  if (is(proto::AttributeProto::STRINGS, attribute.strings_size() > 0))
    return {name, listed<std::string>(attribute.strings())};
  if (attribute.has_t()) return {name, read_tensor(attribute.t(), source.external)};
  if (attribute.has_tp()) return {name, source.declared(attribute.tp())};
  if (attribute.has_sparse_tensor()) return {name, read_sparse_tensor(attribute.sparse_tensor(), source.external)};
  if (is_carried(attribute)) return {name, fmt::format("a list of {}", opaque_items(attribute))};
  fail(code::unsupported, "the attribute \"{}\" is of a kind that is not supported", name);
}

/// Reads one graph, in which a name stands for the value that the innermost graph defines under it.
class GraphReader {
 public:
  GraphReader(Source& source, const GraphReader* outer) : source_(source), outer_(outer) {}

  /// `weights` are the initializers that were taken out of the message.
  Graph read(proto::GraphProto message, Values weights = {}) {
    graph_.name = message.name();
    graph_.weights = std::move(weights);
    for (const auto& tensor : message.initializer())
      graph_.weights.push_back(Value::weight(tensor.name(), read_tensor(tensor, source_.external)));
    for (const auto& sparse : message.sparse_initializer())
      graph_.weights.push_back(Value::weight(sparse.values().name(), read_sparse_tensor(sparse, source_.external)));
    for (const Value& weight : graph_.weights) define(weight, {});
    std::erase_if(graph_.weights, [](const Value& weight) { return !weight.is_weight(); });

    read_inputs(message.input());
    for (const auto* infos : {&message.value_info(), &message.output()})
      for (const auto& info : *infos) declared_[info.name()] = source_.declared(info.type());
    read_nodes(message.node());
    for (const auto& output : message.output()) graph_.outputs.push_back(find(output.name()));

    proto::GraphProto remainder;
    for (auto& sparse : *message.mutable_sparse_initializer()) source_.external.embed(sparse);
    remainder.mutable_sparse_initializer()->Swap(message.mutable_sparse_initializer());
    remainder.mutable_quantization_annotation()->Swap(message.mutable_quantization_annotation());
    for (const auto* infos : {&message.input(), &message.output(), &message.value_info()})
      for (const auto& info : *infos) source_.note(info.name(), notes_on_value(info));
    graph_.notes = notes_in(message);
    graph_.remainder = remainder.SerializeAsString();
    return std::move(graph_);
  }

 private:
  void read_inputs(const google::protobuf::RepeatedPtrField<proto::ValueInfoProto>& inputs) {
    for (const auto& input : inputs) {
      if (!definitions_.contains(input.name()) || std::ranges::contains(graph_.inputs, find(input.name())))
        graph_.inputs.push_back(define({input.name(), input_type(input)}, {}));
      else if (const Value weight = find(input.name()); outer_ == nullptr && source_.has_defaults && weight.is_weight())
        source_.optional_inputs.emplace_back(weight, input.has_type() ? optional_type(input) : weight.type());
    }
  }

  Type optional_type(const proto::ValueInfoProto& input) {
    return read_type(input.type(), [&](int axis, const StoredAxis& stored) {
      return SymbolNames::is_usable(stored.dim_param()) ? source_.symbols.stored(stored.dim_param())
                                                        : source_.symbols.unnamed(input.name(), axis, false);
    });
  }

  Type input_type(const proto::ValueInfoProto& input) {
    if (outer_ != nullptr) return source_.declared(input.type());
    return read_type(input.type(), [&](int axis, const StoredAxis& stored) {
      if (SymbolNames::is_usable(stored.dim_param())) return source_.symbols.stored(stored.dim_param());
      if (stored.has_dim_value())
        source_.diagnostics.emplace_back(
            Severity::warning, code::stale_declaration,
            fmt::format("the file declares \"{}\" with a size of -1, which is taken as free", input.name()));
      return source_.symbols.unnamed(input.name(), axis, axis == 0 && graph_.inputs.empty());
    });
  }

  [[nodiscard]] Type declared_type(const std::string& name) const {
    return declared_.contains(name) ? declared_.at(name) : Type();
  }

  Value define(const Value& value, const Origin& origin) {
    if (!definitions_.try_emplace(value.name(), value, graph_.nodes.size()).second)
      source_.diagnostics.emplace_back(Severity::error, code::redefined_value,
                                       fmt::format("\"{}\" is defined twice", value.name()), origin);
    else if (outer_ != nullptr && outer_->sees(value.name()))
      source_.diagnostics.emplace_back(Severity::warning, code::redefined_value,
                                       fmt::format("\"{}\" hides a value of an outer graph", value.name()), origin);
    return value;
  }

  // A subgraph sees what is defined before its node.
  [[nodiscard]] bool sees(const std::string& name) const {
    const auto found = definitions_.find(name);
    if (found != definitions_.end() && found->second.nodes_needed <= nodes_read_) return true;
    return outer_ != nullptr && outer_->sees(name);
  }

  // A name that nothing defines gets a value that nothing writes, and lowering reports it with the node that needs it.
  [[nodiscard]] Value find(const std::string& name) const {
    for (const GraphReader* scope = this; scope != nullptr; scope = scope->outer_)
      if (const auto found = scope->definitions_.find(name); found != scope->definitions_.end())
        return found->second.value;
    return {name, {}};
  }

  void read_nodes(const google::protobuf::RepeatedPtrField<proto::NodeProto>& nodes) {
    graph_.nodes.reserve(nodes.size());
    definitions_.reserve(definitions_.size() + nodes.size());
    for (const auto& message : nodes) {
      Node& node = graph_.nodes.emplace_back(dialect_of(message.domain()), message.op_type());
      node.name = message.name();
      const bool is_named = !node.name.empty();
      node.origin = {node.op, is_named || message.output_size() == 0 ? node.name : message.output(0), is_named};
      if (Metadata notes = notes_in(message); !notes.empty())
        node.origin.notes = std::make_shared<const Metadata>(std::move(notes));
      for (const std::string& name : message.output())
        node.outputs.push_back(name.empty() ? Value() : define({name, declared_type(name)}, node.origin));
    }
    for (const auto& message : nodes) {
      Node& node = graph_.nodes[nodes_read_];
      on_behalf_of(node.origin, [&] { read_operands(message, node); });
      ++nodes_read_;
    }
    if (sort_nodes(graph_))
      source_.diagnostics.emplace_back(Severity::warning, code::unsorted_nodes,
                                       "some nodes stand before those that they read from");
  }

  void read_operands(const proto::NodeProto& message, Node& node) {
    for (const std::string& name : message.input()) node.inputs.push_back(name.empty() ? Value() : find(name));
    for (const auto& attribute : message.attribute()) {
      if (attribute.has_g())
        node.subgraphs.emplace_back(attribute.name(),
                                    std::make_shared<const Graph>(GraphReader(source_, this).read(attribute.g())));
      else
        node.attributes.push_back(read_attribute(attribute, source_));
    }
    node.captures = captures_of(node.subgraphs);

    for (Diagnostic& fault : attribute_faults(message, node.origin)) source_.diagnostics.push_back(std::move(fault));

    proto::NodeProto remainder;
    for (const auto& attribute : message.attribute())
      if (is_carried(attribute)) source_.external.embed(*remainder.add_attribute() = attribute);
    if (!message.overload().empty()) node.op += ":" + message.overload();
    *remainder.mutable_device_configurations() = message.device_configurations();
    node.remainder = remainder.SerializeAsString();
  }

  struct Definition {
    Value value;
    /// How many nodes come up to and with its writer.
    size_t nodes_needed;
  };

  Source& source_;
  const GraphReader* outer_;
  Graph graph_;
  HashMap<std::string, Definition> definitions_;
  HashMap<std::string, Type> declared_;
  size_t nodes_read_ = 0;
};

Value read_weight(const Bytes& bytes, Source& source) {
  proto::TensorProto tensor;
  const auto raw = parse_without(bytes.view, proto::TensorProto::kRawDataFieldNumber, tensor);
  source.note(tensor.name(), notes_in(tensor));
  try {
    return Value::weight(
        tensor.name(),
        read_tensor(tensor, source.external, raw.empty() ? std::nullopt : std::optional(bytes.part(raw.back()))));
  } catch (const Error& error) {
    const Diagnostic& fault = error.diagnostics.front();
    if (fault.code != code::missing_weights) throw;
    if (!std::ranges::contains(source.diagnostics, fault.message, &Diagnostic::message))
      source.diagnostics.push_back(fault);
    return source.unfilled.emplace_back(
        tensor.name(), Type{dtype_numbered(tensor.data_type()), to_shape(listed<int64_t>(tensor.dims()))});
  }
}

Metadata metadata_of(const proto::ModelProto& message) {
  Metadata metadata;
  if (!message.producer_name().empty())
    metadata.emplace_back("producer", message.producer_name() + (message.producer_version().empty() ? "" : " ") +
                                          message.producer_version());
  metadata.emplace_back("IR version", fmt::to_string(message.ir_version()));
  for (const auto& entry : message.metadata_props()) metadata.emplace_back(entry.key(), entry.value());
  return metadata;
}

}  // namespace

// The first field is the IR version, a number. Every writer stores it.
bool recognizes(std::string_view bytes) { return bytes.starts_with('\x08'); }

Function read_function(const proto::FunctionProto& function) {
  proto::GraphProto body;
  body.set_name(function.overload().empty() ? function.name() : function.name() + ":" + function.overload());
  *body.mutable_node() = function.node();
  for (const std::string& name : function.input()) body.add_input()->set_name(name);
  for (const std::string& name : function.output()) body.add_output()->set_name(name);

  Source source{ExternalData()};
  return {dialect_of(function.domain()), GraphReader(source, nullptr).read(std::move(body)),
          mapped(function.attribute_proto(), [&](const auto& attribute) { return read_attribute(attribute, source); }),
          versions_of(function.opset_import())};
}

Model read(const Bytes& bytes, const Path& path, const ReadOptions& options) {
  if (!options.params.empty()) fail(code::usage, "an ONNX model names its own weights, so --params does not apply");
  proto::ModelProto message;
  const auto graphs = parse_without(bytes.view, proto::ModelProto::kGraphFieldNumber, message);
  if (graphs.empty()) fail(code::damaged_file, "the file holds no graph: it is cut off, or is no ONNX model");
  if (graphs.size() > 1)
    fail(code::damaged_file, "the file holds {} graphs, where a model has one; files may have been joined",
         graphs.size());
  if (message.opset_import().empty() && message.ir_version() >= 3)
    fail(code::damaged_file, "the model does not say which opset it uses; the file may be cut off");

  Source source{.external = ExternalData(path), .has_defaults = message.ir_version() > 3};
  for (auto& function : *message.mutable_functions()) source.external.embed(function);
  proto::GraphProto graph;
  const Values weights = mapped(parse_without(graphs[0], proto::GraphProto::kInitializerFieldNumber, graph),
                                [&](std::string_view tensor) { return read_weight(bytes.part(tensor), source); });

  Model model{"onnx", GraphReader(source, nullptr).read(std::move(graph), weights),
              mapped(message.functions(), read_function), versions_of(message.opset_import()), metadata_of(message)};
  if (model.versions.empty()) model.versions[std::string(dialect)] = 1;
  for (const Function& function : model.functions)
    model.versions.insert(function.versions.begin(), function.versions.end());
  model.symbol_spellings = source.symbols.spellings();
  model.optional_inputs = std::move(source.optional_inputs);
  model.notes = notes_on_model(message);
  model.value_notes = std::move(source.value_notes);
  model.has_external_data = source.external.is_used();
  model.breaches = breaches_in(message);
  model.unfilled = std::move(source.unfilled);
  model.diagnostics = std::move(source.diagnostics);
  model.remainder = message.SerializeAsString();
  return model;
}

}  // namespace nncv::onnx
