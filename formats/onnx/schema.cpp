#include "formats/onnx/schema.h"

#include <onnx/checker.h>
#include <onnx/defs/schema.h>

#include <boost/scope/scope_exit.hpp>
#include <iostream>
#include <mutex>

#include "formats/io/wire.h"
#include "formats/onnx/protos.h"

namespace nncv::onnx {
namespace {

using Schema = proto::OpSchema;

const Schema* schema_of(const Node& node, int64_t opset) {
  return proto::OpSchemaRegistry::Schema(node.op, static_cast<int>(opset), domain_of(node.dialect));
}

proto::TypeProto message_of(const Type& type) {
  proto::TypeProto message;
  if (type.dtype != DType::undefined) write_type(type, {}, message);
  return message;
}

// A schema needs only a subgraph's inputs and outputs. One node stands for all that lies between them.
void write_stand_in(const Subgraph& subgraph, proto::GraphProto& message) {
  proto::NodeProto& node = *message.add_node();
  node.set_domain(subgraph_dialect);
  node.set_op_type(subgraph.name);
  const auto describe = [&](const Value& value, proto::ValueInfoProto& info) {
    info.set_name(fmt::format("{}_{}", subgraph.name, message.input_size() + message.output_size()));
    *info.mutable_type() = message_of(value.type());
    return info.name();
  };
  for (const Value& input : subgraph.graph->inputs) node.add_input(describe(input, *message.add_input()));
  for (const Value& output : subgraph.graph->outputs) node.add_output(describe(output, *message.add_output()));
}

// Only whether a value is present matters to a schema, not its name.
proto::NodeProto message_of(const Node& node) {
  proto::NodeProto message;
  write_attributes(node, message);
  message.set_op_type(node.op);
  for (const Value& input : node.inputs) message.add_input(input ? "present" : "");
  for (const Value& output : node.outputs) message.add_output(output ? "present" : "");
  for (const Subgraph& subgraph : node.subgraphs) {
    auto& attribute = *message.add_attribute();
    attribute.set_name(subgraph.name);
    attribute.set_type(proto::AttributeProto::GRAPH);
    write_stand_in(subgraph, *attribute.mutable_g());
  }
  return message;
}

// As in "seq(tensor(float))".
std::string schema_spelling(const Type& type) {
  const auto name = [](DType dtype) -> std::string {
    if (dtype == DType::float32 || dtype == DType::float64) return dtype == DType::float32 ? "float" : "double";
    return std::string(name_of(dtype));
  };
  std::string text = "tensor(" + name(type.dtype) + ")";
  if (type.key != DType::undefined) text = fmt::format("map({},{})", name(type.key), text);
  if (type.container == Container::sequence || type.container == Container::sequence_of_maps)
    text = "seq(" + text + ")";
  return type.optional ? "optional(" + text + ")" : text;
}

// `bound` holds the type that each of the schema's type variables has stood for so far.
std::optional<std::string> objection_to_types(const Values& values,
                                              const std::vector<Schema::FormalParameter>& parameters,
                                              std::map<std::string, std::string>& bound) {
  for (size_t k = 0; k < values.size(); ++k) {
    if (!values[k]) continue;
    const Schema::FormalParameter& parameter = parameters[std::min(k, parameters.size() - 1)];
    const std::string spelling = schema_spelling(values[k].type());
    const bool is_allowed =
        std::ranges::contains(parameter.GetTypes(), spelling, [](const std::string* type) { return *type; });
    const bool clashes =
        parameter.GetIsHomogeneous() && bound.try_emplace(parameter.GetTypeStr(), spelling).first->second != spelling;
    if (!is_allowed || clashes)
      return fmt::format("its {} cannot be {}", parameter.GetName(), values[k].type().dtype_text());
  }
  return std::nullopt;
}

std::string first_line(std::string_view text) { return std::string(text.substr(0, text.find('\n'))); }

// The checker passes over other domains, but would reject this op.
void register_misplaced_op() {
  const std::vector<std::string>& floats = Schema::all_float_types_ir4();
  proto::RegisterSchema(Schema(std::string(misplaced_vendor_op), __FILE_NAME__, __LINE__)
                            .SinceVersion(1)
                            .AllowUncheckedAttributes()
                            .Input(0, "X", "", "T")
                            .Input(1, "scale", "", "V")
                            .Output(0, "Y", "", "V")
                            .Output(1, "inv_std_var", "", "U", Schema::Optional)
                            .TypeConstraint("T", floats, "")
                            .TypeConstraint("U", floats, "")
                            .TypeConstraint("V", floats, "")
                            .TypeAndShapeInferenceFunction([](proto::InferenceContext& context) {
                              proto::propagateElemTypeFromInputToOutput(context, 1, 0);
                            }));
}

bool has_sparse_weights(const Path& path) {
  const Bytes file = map_file(path);
  const std::string_view graph = take_field(file.view, proto::ModelProto::kGraphFieldNumber).value().taken.at(0);
  return has_field(graph, proto::GraphProto::kSparseInitializerFieldNumber);
}

}  // namespace

std::optional<Function> standard_function(const Node& node, const std::vector<Type>& input_types, int64_t opset) try {
  const Schema* schema = schema_of(node, opset);
  if (schema == nullptr) return std::nullopt;
  const proto::NodeProto call = message_of(node);
  schema->Verify(call);
  // ONNX's builders of bodies take it for granted that an input has a type.
  for (size_t k = 0; k < input_types.size(); ++k)
    if (node.inputs[k] && input_types[k].dtype == DType::undefined)
      fail(code::type_mismatch, "\"{}\" has no element type", node.inputs[k].name());

  proto::FunctionProto body;
  if (schema->HasContextDependentFunction()) {
    const proto::FunctionBodyBuildContextImpl context(
        call, mapped(input_types, [](const Type& type) { return message_of(type); }));
    const Ints versions =
        mapped(schema->context_dependent_function_opset_versions(), [](int version) -> int64_t { return version; });
    const auto later = std::ranges::upper_bound(versions, opset);
    if (!schema->BuildContextDependentFunction(context, body,
                                               static_cast<int>(later == versions.begin() ? *later : later[-1])))
      return std::nullopt;
  } else if (schema->HasFunction()) {
    body = *schema->GetFunction(std::max(static_cast<int>(opset), schema->function_opset_versions().front()));
  } else {
    return std::nullopt;
  }
  for (const auto& [name, attribute] : schema->attributes())
    if (attribute.default_value.has_type()) *body.add_attribute_proto() = attribute.default_value;
  Function function = read_function(body);
  // The body of an op on trial is written in today's ops, but claims the version of its own domain.
  if (node.dialect == preview_dialect) function.versions[std::string(dialect)] = newest_opset;
  return function;
} catch (const Error&) {
  throw;
} catch (const std::exception& error) {
  fail(code::bad_attribute, "{}", first_line(error.what()));
}

Texts standard_function_names() {
  Texts names;
  for (const Schema& schema : proto::OpSchemaRegistry::get_all_schemas())
    if ((schema.domain().empty() || schema.domain() == preview_dialect) &&
        (schema.HasFunction() || schema.HasContextDependentFunction()))
      names.push_back(schema.Name());
  return names;
}

bool has_schema(const Node& node) {
  return proto::OpSchemaRegistry::Schema(node.op, domain_of(node.dialect)) != nullptr;
}

bool has_op(const std::string& op, int64_t opset) { return schema_of({std::string(dialect), op}, opset) != nullptr; }

bool is_ml_op(const std::string& op) { return proto::OpSchemaRegistry::Schema(op, std::string(ml_dialect)) != nullptr; }

std::optional<std::string> objection_to(const Node& node, int64_t opset) {
  const Schema* schema = schema_of(node, opset);
  if (schema == nullptr || schema->Deprecated()) return fmt::format("it has no {}", node.op);
  try {
    schema->Verify(message_of(node));
  } catch (const proto::checker::ValidationError& error) {
    return first_line(error.what());
  }
  std::map<std::string, std::string> bound;
  const auto objection = objection_to_types(node.inputs, schema->inputs(), bound).or_else([&] {
    return objection_to_types(node.outputs, schema->outputs(), bound);
  });
  return objection.transform([&](const std::string& why) { return fmt::format("in {}, {}", node.op, why); });
}

std::optional<std::string> full_check(const Path& path) {
  static std::once_flag registered;
  std::call_once(registered, register_misplaced_op);
  // The checker prints a warning of its own about withdrawn ops, where our results go.
  std::streambuf* const results = std::cout.rdbuf(nullptr);
  const boost::scope::scope_exit restore([&] { std::cout.rdbuf(results); });
  try {
    // ONNX's inference takes a sparse weight for a type that no op accepts, while runtimes make it dense.
    proto::checker::check_model(path.string(), !has_sparse_weights(path));
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    return first_line(error.what());
  }
}

}  // namespace nncv::onnx
