#include "tests/formats/paddle/programs.h"

#include <sstream>

#include "converters/model_files.h"
#include "formats/paddle/paddle.h"
#include "formats/paddle/program.pb.h"

namespace nncv::test {
namespace {

namespace proto = paddle::proto;

void declare(proto::Block& block, const PaddleVariable& variable, bool persistable) {
  proto::Variable& stored = *block.add_variables();
  stored.set_name(variable.name);
  stored.set_persistable(persistable);
  proto::Variable::Type& type = *stored.mutable_type();
  type.set_kind(variable.dims ? 7 : 13);
  auto& tensor = *(variable.dims ? type.mutable_dense() : type.mutable_array())->mutable_tensor();
  tensor.set_element_type(
      std::ranges::find(paddle::element_types(), variable.dtype, &paddle::ElementType::dtype)->number);
  for (const int64_t size : variable.dims.value_or(Ints{})) tensor.add_dims(size);
}

void add_slots(const std::string& text, google::protobuf::RepeatedPtrField<proto::Op::Slot>& slots) {
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    proto::Op::Slot& slot = *slots.Add();
    std::istringstream parts(word);
    std::getline(parts, *slot.mutable_name(), '=');
    for (std::string variable; std::getline(parts, variable, ',');) slot.add_variables(variable);
  }
}

void add_attribute(const Attribute& attribute, proto::Op::Attribute& stored) {
  using enum paddle::AttributeType;
  const auto mark = [&](paddle::AttributeType type) { stored.set_type(std::to_underlying(type)); };
  stored.set_name(attribute.name);
  if (attribute.name == "sub_block" || attribute.name == "optimize_blocks") {
    mark(block);
    stored.set_block(attribute.as<int64_t>());
  } else if (std::holds_alternative<std::string>(attribute.content)) {
    mark(text);
    stored.set_text(attribute.as<std::string>());
  } else if (std::holds_alternative<double>(attribute.content) || std::holds_alternative<Reals>(attribute.content)) {
    mark(float32s);
    for (const double value : attribute.as<Reals>()) stored.add_float32_values(value);
  } else {
    mark(int32s);
    for (const int64_t value : attribute.as<Ints>()) stored.add_int32_values(value);
  }
}

void add_op(proto::Block& block, const PaddleOp& op) {
  proto::Op& stored = *block.add_ops();
  stored.set_type(op.type);
  add_slots(op.inputs, *stored.mutable_inputs());
  add_slots(op.outputs, *stored.mutable_outputs());
  for (const Attribute& attribute : op.attributes) add_attribute(attribute, *stored.add_attributes());
}

constexpr std::string_view pir_type = R"({"#":"0.t_dtensor","D":[{"#":"0.t_f32"},[2],"NCHW",[],0]})";

std::string json_list(const Texts& items) { return fmt::format("[{}]", fmt::join(items, ",")); }

std::string typed_ids(std::string_view key, const Ints& ids) {
  return json_list(mapped(ids, [&](int64_t id) { return fmt::format(R"({{"{}":{},"TT":{}}})", key, id, pir_type); }));
}

}  // namespace

std::string PaddleProgram::bytes() const {
  proto::Program program;
  program.mutable_version()->set_number(2'006'002);
  for (int64_t k = 0; k < std::ssize(blocks); ++k) {
    program.add_blocks()->set_index(k);
    program.mutable_blocks(k)->set_parent(k == 0 ? -1 : 0);
  }
  proto::Block& main = *program.mutable_blocks(0);
  for (const PaddleVariable& variable : concat(feeds, declared)) declare(main, variable, false);
  for (const PaddleVariable& variable : parameters) declare(main, variable, true);
  for (int64_t k = std::ssize(feeds) - 1; k >= 0; --k)
    add_op(main, {"feed", "X=feed", "Out=" + feeds[k].name, {{"col", k}}});
  for (int64_t k = 0; k < std::ssize(blocks); ++k)
    for (const PaddleOp& op : blocks[k]) add_op(*program.mutable_blocks(k), op);
  for (int64_t k = 0; k < std::ssize(fetches); ++k)
    add_op(main, {"fetch", "X=" + fetches[k], "Out=fetch", {{"col", k}}});
  return program.SerializeAsString();
}

Model PaddleProgram::model() const { return read_model(Scratch().write("model.pdmodel", bytes())); }

std::string tensor_stream(const Tensor& tensor) {
  proto::TensorDescription description;
  description.set_element_type(5);
  for (const int64_t size : tensor.extents()) description.add_dims(size);
  const std::string header = description.SerializeAsString();
  return std::string(16, 0) + static_cast<char>(header.size()) + std::string(3, 0) + header +
         std::string(tensor.bytes());
}

std::string pir_file(const Texts& ops) {
  return fmt::format(R"({{"base_code":{{"magic":"pir","version":1}},"program":{{"regions":[{}]}}}})",
                     pir_region({}, ops));
}

std::string pir_op(const std::string& name, const Ints& operands, const Ints& results, const Texts& attributes,
                   const Texts& regions) {
  return fmt::format(R"({{"#":"{}","I":{},"O":{},"A":{},"regions":{}}})", name, typed_ids("%", operands),
                     typed_ids("%", results), json_list(attributes), json_list(regions));
}

std::string pir_attribute(const std::string& name, const std::string& kind, const std::string& value) {
  return fmt::format(R"({{"N":"{}","AT":{{"#":"{}","D":{}}}}})", name, kind, value);
}

std::string pir_region(const Ints& arguments, const Texts& ops) {
  return fmt::format(R"({{"blocks":[{{"args":{},"ops":{}}}]}})", typed_ids("#", arguments), json_list(ops));
}

std::string pir_input(int64_t id, const std::string& name) {
  return pir_op("1.data", {}, {id}, {pir_attribute("name", "0.a_str", '"' + name + '"')});
}

std::string pir_output(int64_t from, int64_t id) {
  return pir_op("1.fetch", {from}, {id},
                {pir_attribute("name", "0.a_str", R"("y")"), pir_attribute("col", "0.a_i32", "0")});
}

}  // namespace nncv::test
