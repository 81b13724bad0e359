#include "formats/paddle/write.h"

#include "formats/paddle/program.pb.h"
#include "graph/base/tables.h"

namespace nncv::paddle {
namespace {

constexpr int64_t written_version = 2'006'000;
constexpr int step_scopes = 11;

template <class Message>
Message parsed_remainder(const std::string& remainder) {
  Message message;
  if (!message.ParsePartialFromString(remainder)) fail(code::damaged_file, "a part of the program is damaged");
  return message;
}

template <class Field>
void assign(Field* field, const auto& items) {
  for (const auto& item : items) field->Add(static_cast<Field::value_type>(item));
}

proto::Op::Attribute stored_form(const Attribute& attribute) {
  proto::Op::Attribute stored;
  stored.set_name(attribute.name);
  stored.set_type(attribute.stored_type);
  switch (static_cast<AttributeType>(attribute.stored_type)) {
    case AttributeType::int32: stored.set_int32_value(attribute.as<int64_t>()); break;
    case AttributeType::int64: stored.set_int64_value(attribute.as<int64_t>()); break;
    case AttributeType::boolean: stored.set_boolean(attribute.as<int64_t>() != 0); break;
    case AttributeType::block: stored.set_block(attribute.as<int64_t>()); break;
    case AttributeType::float32: stored.set_float32_value(attribute.as<double>()); break;
    case AttributeType::float64: stored.set_float64_value(attribute.as<double>()); break;
    case AttributeType::text: stored.set_text(attribute.as<std::string>()); break;
    case AttributeType::variable: stored.set_variable(attribute.as<std::string>()); break;
    case AttributeType::int32s: assign(stored.mutable_int32_values(), attribute.as<Ints>()); break;
    case AttributeType::int64s: assign(stored.mutable_int64_values(), attribute.as<Ints>()); break;
    case AttributeType::booleans: assign(stored.mutable_booleans(), attribute.as<Ints>()); break;
    case AttributeType::blocks: assign(stored.mutable_blocks(), attribute.as<Ints>()); break;
    case AttributeType::float32s: assign(stored.mutable_float32_values(), attribute.as<Reals>()); break;
    case AttributeType::float64s: assign(stored.mutable_float64_values(), attribute.as<Reals>()); break;
    case AttributeType::texts: assign(stored.mutable_texts(), attribute.as<Texts>()); break;
    case AttributeType::variables: assign(stored.mutable_variables(), attribute.as<Texts>()); break;
    case AttributeType::scalar:
    case AttributeType::scalars: break;  // The node's remainder has these.
  }
  return stored;
}

void fill_slots(auto* stored, const std::vector<Slot>& slots, const Values& values) {
  auto value = values.begin();
  for (const Slot& slot : slots) {
    proto::Op::Slot* added = stored->Add();
    added->set_name(slot.name);
    for (int64_t k = 0; k < slot.count; ++k) added->add_variables((value++)->name());
  }
}

bool names_variables(const Attribute& attribute) {
  const auto type = static_cast<AttributeType>(attribute.stored_type);
  return type == AttributeType::variable || type == AttributeType::variables;
}

proto::Op stored_form(const Node& node) {
  const auto remainder = parsed_remainder<proto::Op>(node.remainder);
  proto::Op op = remainder;
  op.set_type(node.op);
  const int64_t own_slots = std::ssize(node.input_slots) - std::ranges::count_if(node.attributes, names_variables);
  fill_slots(op.mutable_inputs(), first(node.input_slots, own_slots), node.inputs);
  fill_slots(op.mutable_outputs(), node.output_slots, node.outputs);
  op.clear_attributes();
  for (const Attribute& attribute : node.attributes) {
    const auto kept = std::ranges::find(remainder.attributes(), attribute.name, &proto::Op::Attribute::name);
    *op.add_attributes() = kept == remainder.attributes().end() ? stored_form(attribute) : *kept;
  }
  return op;
}

proto::Op feed_or_fetch(const std::string& type, const std::string& from, const std::string& to, int64_t column) {
  return stored_form(Node{.dialect = std::string(dialect),
                          .op = type,
                          .inputs = {Value(from, {})},
                          .outputs = {Value(to, {})},
                          .attributes = {{"col", column}},
                          .input_slots = {{"X", 1}},
                          .output_slots = {{"Out", 1}}});
}

void set_dims(proto::Variable& variable, const Type& type) {
  proto::TensorDescription* tensor = variable.mutable_type()->mutable_dense()->mutable_tensor();
  tensor->clear_dims();
  assign(tensor->mutable_dims(), declared_dims(type));
}

class ProgramWriter {
 public:
  explicit ProgramWriter(const Model& model)
      : model_(model), program_(parsed_remainder<proto::Program>(model.remainder)) {}

  proto::Program write() {
    if (model_.graph.remainder.empty()) {
      write_new_program();
    } else {
      restore(model_.graph);
      for (const Graph& graph : model_.other_graphs) restore(graph);
    }
    for (const auto& [index, block] : blocks_) *program_.add_blocks() = block;
    return program_;
  }

 private:
  void restore(const Graph& graph) {
    auto block = parsed_remainder<proto::Block>(graph.remainder);
    std::vector<proto::Op> ops = mapped(graph.nodes, [](const Node& node) { return stored_form(node); });
    for (proto::Op op : block.ops()) {
      const int64_t position = std::min<int64_t>(op.position(), std::ssize(ops));
      op.clear_position();
      ops.insert(ops.begin() + position, op);
    }
    block.mutable_ops()->Assign(ops.begin(), ops.end());
    if (model_.is_reshaped) redeclare(block, graph);
    blocks_.emplace(block.index(), block);
    for (const Node& node : graph.nodes)
      for (const Subgraph& subgraph : node.subgraphs) restore(*subgraph.graph);
  }

  static void redeclare(proto::Block& block, const Graph& graph) {
    std::map<std::string, Type> types;
    for (const Value& input : graph.inputs) types[input.name()] = input.type();
    for (const Node& node : graph.nodes)
      for (const Value& output : node.outputs) types[output.name()] = output.type();
    for (proto::Variable& variable : *block.mutable_variables())
      if (variable.type().has_dense() && types[variable.name()].shape) set_dims(variable, types[variable.name()]);
  }

  void write_new_program() {
    const Graph& graph = model_.graph;
    program_.mutable_version()->set_number(written_version);
    proto::Block& block = new_block(-1);
    declare(block, "feed", std::to_underlying(VariableKind::feed)).set_persistable(true);
    declare(block, "fetch", std::to_underlying(VariableKind::fetch)).set_persistable(true);
    for (const Value& value : concat(graph.inputs, graph.weights)) declare(block, value);
    for (const auto& [column, input] : std::views::enumerate(graph.inputs))
      *block.add_ops() = feed_or_fetch("feed", "feed", input.name(), column);
    append(block, graph);
    for (const auto& [column, output] : std::views::enumerate(graph.outputs))
      *block.add_ops() = feed_or_fetch("fetch", output.name(), "fetch", column);
  }

  proto::Block& new_block(int parent) {
    const int index = std::ssize(blocks_);
    proto::Block& block = blocks_.emplace(index, proto::Block())->second;
    block.set_index(index);
    block.set_parent(parent);
    return block;
  }

  // A variable belongs to the first block that writes it.
  void append(proto::Block& block, const Graph& graph) {
    for (Node node : graph.nodes) {
      for (const Value& output : node.outputs) declare(block, output);
      for (const Subgraph& subgraph : node.subgraphs) {
        proto::Block& inner = new_block(block.index());
        node.attributes.emplace_back(subgraph.name, inner.index()).stored_type =
            std::to_underlying(AttributeType::block);
        append(inner, *subgraph.graph);
      }
      *block.add_ops() = stored_form(node);
    }
  }

  static proto::Variable& declare(proto::Block& block, const std::string& name, int kind) {
    proto::Variable& variable = *block.add_variables();
    variable.set_name(name);
    variable.mutable_type()->set_kind(kind);
    return variable;
  }

  // A value with no type holds the scopes that a block runs in.
  void declare(proto::Block& block, const Value& value) {
    if (!declared_.insert(value).second) return;
    const bool is_tensor = value.dtype() != DType::undefined;
    proto::Variable& variable =
        declare(block, value.name(), is_tensor ? std::to_underlying(VariableKind::dense) : step_scopes);
    if (!is_tensor) return;
    variable.mutable_type()->mutable_dense()->mutable_tensor()->set_element_type(element_type_of(value.dtype()).number);
    set_dims(variable, value.type());
    variable.set_persistable(value.is_weight());
    variable.set_is_parameter(value.is_weight());
  }

  const Model& model_;
  proto::Program program_;
  std::multimap<int, proto::Block> blocks_;
  ValueSet declared_;
};

}  // namespace

proto::Program program_of(const Model& model) { return ProgramWriter(model).write(); }

void write(const Model& model, const Path& path) {
  write_file(path, {program_of(model).SerializeAsString()});
  write_weights(model, path);
}

}  // namespace nncv::paddle
