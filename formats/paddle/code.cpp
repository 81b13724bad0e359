#include "formats/paddle/code.h"

#include "formats/paddle/program.pb.h"
#include "formats/paddle/write.h"

namespace nncv::paddle {
namespace {

// Element types and kinds of variable share one enum.
std::string type_name(int number) {
  static const std::map<int, std::string> names = {
      {0, "BOOL"},
      {1, "INT16"},
      {2, "INT32"},
      {3, "INT64"},
      {4, "FP16"},
      {5, "FP32"},
      {6, "FP64"},
      {7, "LOD_TENSOR"},
      {8, "SELECTED_ROWS"},
      {9, "FEED_MINIBATCH"},
      {10, "FETCH_LIST"},
      {11, "STEP_SCOPES"},
      {12, "LOD_RANK_TABLE"},
      {13, "LOD_TENSOR_ARRAY"},
      {14, "PLACE_LIST"},
      {15, "READER"},
      {17, "RAW"},
      {18, "TUPLE"},
      {19, "SIZE_T"},
      {20, "UINT8"},
      {21, "INT8"},
      {22, "BF16"},
      {23, "COMPLEX64"},
      {24, "COMPLEX128"},
      {25, "STRING"},
      {26, "STRINGS"},
      {27, "VOCAB"},
      {28, "FEED_LIST"},
      {29, "PSTRING"},
      {30, "SPARSE_COO"},
      {31, "SPARSE_CSR"},
      {32, "FP8_E4M3FN"},
      {33, "FP8_E5M2"},
      {36, "UINT16"},
      {37, "UINT32"},
      {38, "UINT64"},
  };
  return "VarType." + (names.contains(number) ? names.at(number) : fmt::to_string(number));
}

// These spell values as Python's `repr` does.
std::string python(bool flag) { return flag ? "True" : "False"; }
std::string python(std::signed_integral auto number) { return fmt::to_string(number); }

std::string python(double real) {
  if (std::isnan(real)) return "nan";
  const std::string text = fmt::to_string(real);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string python(const std::string& text) {
  static const std::map<char, std::string> escapes = {{'\\', "\\\\"}, {'\n', "\\n"}, {'\r', "\\r"}, {'\t', "\\t"}};
  const char quote = text.contains('\'') && !text.contains('"') ? '"' : '\'';
  std::string quoted(1, quote);
  for (const char letter : text) {
    if (letter == quote) quoted += '\\';
    if (escapes.contains(letter))
      quoted += escapes.at(letter);
    else if (std::iscntrl(static_cast<unsigned char>(letter)) != 0)
      quoted += fmt::format("\\x{:02x}", letter);
    else
      quoted += letter;
  }
  return quoted + quote;
}

std::string python(const proto::Scalar& scalar) {
  if (scalar.has_boolean()) return python(scalar.boolean());
  if (scalar.has_complex()) return "complex";
  return scalar.has_real() ? python(scalar.real()) : python(scalar.integer());
}

std::string python_list(const auto& items) {
  return fmt::format("[{}]", fmt::join(mapped(items, [](const auto& item) { return python(item); }), ", "));
}

std::string value_code(const proto::Op::Attribute& stored) {
  switch (static_cast<AttributeType>(stored.type())) {
    case AttributeType::int32: return python(stored.int32_value());
    case AttributeType::int64: return python(stored.int64_value());
    case AttributeType::boolean: return python(stored.boolean());
    case AttributeType::block: return fmt::format("block[{}]", stored.block());
    case AttributeType::float32: return python(stored.float32_value());
    case AttributeType::float64: return python(stored.float64_value());
    case AttributeType::text: return stored.text();
    case AttributeType::variable: return fmt::format("Var[{}]", python(stored.variable()));
    case AttributeType::int32s: return python_list(stored.int32_values());
    case AttributeType::int64s: return python_list(stored.int64_values());
    case AttributeType::booleans: return python_list(stored.booleans());
    case AttributeType::blocks: return "blocks" + python_list(stored.blocks());
    case AttributeType::float32s: return python_list(stored.float32_values());
    case AttributeType::float64s: return python_list(stored.float64_values());
    case AttributeType::texts: return python_list(stored.texts());
    case AttributeType::variables: return "Vars" + python_list(stored.variables());
    case AttributeType::scalar: return python(stored.scalar());
    case AttributeType::scalars: return python_list(stored.scalars());
  }
  return {};
}

template <class Item>
auto by_name(const google::protobuf::RepeatedPtrField<Item>& items) {
  std::map<std::string, const Item*> sorted;
  for (const Item& item : items) sorted[item.name()] = &item;
  return sorted;
}

// The bracket after a variable that has no shape is Paddle's.
std::string variable_code(const proto::Variable& variable) {
  const proto::Variable::Type& type = variable.type();
  const std::string start = fmt::format("{}var {} : fluid.{}", variable.persistable() ? "persist " : "",
                                        variable.name(), type_name(type.kind()));
  if (!type.has_dense() && !type.has_selected_rows()) return start + ")";
  const proto::TensorDescription& tensor = type.has_dense() ? type.dense().tensor() : type.selected_rows();
  return fmt::format("{}.shape({}{}).astype({})", start, fmt::join(tensor.dims(), ", "),
                     tensor.dims_size() == 1 ? "," : "", type_name(tensor.element_type()));
}

std::string slots_code(const google::protobuf::RepeatedPtrField<proto::Op::Slot>& slots) {
  Texts parts;
  for (const auto& [name, slot] : by_name(slots)) parts.push_back(name + "=" + python_list(slot->variables()));
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

// Paddle leaves the comma before a traceback that it skips.
std::string op_code(const proto::Op& op) {
  const auto attributes = by_name(op.attributes());
  Texts parts;
  for (const auto& [name, attribute] : attributes) {
    if (name != "op_callstack")
      parts.push_back(name + " = " + value_code(*attribute));
    else if (name == attributes.rbegin()->first)
      parts.emplace_back();
  }
  return fmt::format("{}{}(inputs={}, {})", op.outputs().empty() ? "" : slots_code(op.outputs()) + " = ", op.type(),
                     slots_code(op.inputs()), fmt::join(parts, ", "));
}

}  // namespace

std::string program_to_code(const Model& model) {
  const proto::Program program = program_of(model);
  std::string text;
  for (const auto& [index, block] : std::views::enumerate(program.blocks())) {
    text += fmt::format("{{ // block {}\n", index);
    for (const auto& [name, variable] : by_name(block.variables())) text += "    " + variable_code(*variable) + "\n";
    if (!block.variables().empty()) text += "\n";
    for (const proto::Op& op : block.ops()) text += "    " + op_code(op) + "\n";
    text += "}\n";
  }
  return text;
}

}  // namespace nncv::paddle
