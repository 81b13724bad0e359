// What is valid loads and is copied as it is, and `check` rejects what ONNX's checker does.
#include <onnx/onnx_pb.h>

#include "tests/support/shell.h"

namespace nncv::test {
namespace {

using ::onnx::AttributeProto;
using ::onnx::ModelProto;
using ::onnx::TensorProto;

ModelProto message_from(std::string_view bytes) {
  ModelProto message;
  EXPECT_TRUE(message.ParseFromString(bytes));
  return message;
}

ModelProto adding() {
  return message_from(onnx_bytes("(float[2] x) => (float[2] y) <float[2] w = {1, 2}> { y = Add(x, w) }"));
}
TensorProto& weight_of(ModelProto& model) { return *model.mutable_graph()->mutable_initializer(0); }

/// Elements 2 and 3 of the file "w.bin", with no length.
void make_external(TensorProto& tensor) {
  tensor.clear_float_data();
  tensor.set_data_location(TensorProto::EXTERNAL);
  for (const auto& [key, value] : {std::pair("location", "w.bin"), {"offset", "8"}}) {
    auto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
}

class Folder : public Shell {
 public:
  explicit Folder(const ModelProto& model) {
    write("in/m.onnx", model.SerializeAsString());
    write("in/w.bin", ramp({6}).bytes());
  }

  [[nodiscard]] ModelProto converted(const std::string& flags = "") const {
    EXPECT_EQ(type("nncv convert in/m.onnx out.onnx " + flags).status, 0);
    return message_from(map_file(path("out.onnx")).view);
  }

  [[nodiscard]] std::string result_of(const std::string& model) const {
    return (*this)("nncv run -i 0 -o - " + model + " | paste -s");
  }
};

TEST(OnnxValidity, ExternalDataNeedsNoLengthAndMayLieInAFunction) {
  ModelProto plain = adding();
  make_external(weight_of(plain));
  ModelProto calling = message_from(onnx_bytes(R"(<ir_version: 8, opset_import: ["": 17, "my": 1]>
      g (float[2] x) => (float[2] y) { y = my.Shift(x) }
      <domain: "my", opset_import: ["": 17]> Shift (a) => (b) { w = Constant<value = float[2] {0, 0}>() b = Add(a, w) })"));
  make_external(*calling.mutable_functions(0)->mutable_node(0)->mutable_attribute(0)->mutable_t());
  for (const ModelProto& model : {plain, calling}) {
    const Folder folder(model);
    EXPECT_EQ(folder.converted().functions_size(), model.functions_size());
    for (const std::string name : {"in/m.onnx", "out.onnx"}) EXPECT_THAT(folder.result_of(name), HasSubstr("y\t2\t3"));
  }
}

TEST(OnnxValidity, ACopyKeepsSparseTensorsAndListsOfTensors) {
  ModelProto model = message_from(onnx_bytes(R"(<ir_version: 8, opset_import: ["": 17, "my": 1]>
      g (float[2] x) => (float[2] y, float[2] z) { c = Constant() s = Add(x, w) y = Add(s, c) z = my.Secret(x) })"));
  auto& sparse = *model.mutable_graph()->add_sparse_initializer();
  sparse.add_dims(2);
  for (TensorProto* part : {sparse.mutable_values(), sparse.mutable_indices()}) part->add_dims(1);
  sparse.mutable_values()->set_name("w");
  sparse.mutable_values()->set_data_type(TensorProto::FLOAT);
  sparse.mutable_values()->add_float_data(5);
  sparse.mutable_indices()->set_data_type(TensorProto::INT64);
  sparse.mutable_indices()->add_int64_data(1);
  auto &value = *model.mutable_graph()->mutable_node(0)->add_attribute(),
       &list = *model.mutable_graph()->mutable_node(3)->add_attribute();
  value.set_name("sparse_value");
  value.set_type(AttributeProto::SPARSE_TENSOR);
  *value.mutable_sparse_tensor() = sparse;
  list.set_name("tables");
  list.set_type(AttributeProto::TENSORS);
  *list.add_tensors() = sparse.values();

  const Folder folder(model);
  const auto copy = folder.converted().graph();
  EXPECT_EQ(copy.initializer_size(), 0);
  EXPECT_EQ(copy.sparse_initializer(0).SerializeAsString(), sparse.SerializeAsString());
  EXPECT_EQ(copy.node(0).attribute(0).SerializeAsString(), value.SerializeAsString());
  EXPECT_EQ(copy.node(3).attribute(0).SerializeAsString(), list.SerializeAsString());
  EXPECT_THAT(folder.result_of("out.onnx --output y"), HasSubstr("y\t0\t10"));
  EXPECT_EQ(folder.converted("--output y").graph().sparse_initializer_size(), 1);
}

TEST(OnnxValidity, DenotationsOutliveACopyAndARewrite) {
  ModelProto model = adding();
  auto& type = *model.mutable_graph()->mutable_input(0)->mutable_type();
  type.set_denotation("AUDIO");
  type.mutable_tensor_type()->mutable_shape()->mutable_dim(0)->set_denotation("DATA_TIME");
  for (const std::string flags : {"", "--opset 13"})
    EXPECT_EQ(Folder(model).converted(flags).graph().input(0).type().SerializeAsString(), type.SerializeAsString());
}

TEST(OnnxValidity, CheckRejectsWhatOnnxsCheckerDoes) {
  const std::vector<std::pair<std::function<void(ModelProto&)>, std::string>> cases = {
      {[](ModelProto& model) { weight_of(model).set_data_type(TensorProto::INT32); }, "belong in int32_data"},
      {[](ModelProto& model) { weight_of(model).set_raw_data("12345678"); }, "both in raw_data and in float_data"},
      {[](ModelProto& model) {
         make_external(weight_of(model));
         weight_of(model).set_raw_data("12345678");
       },
       "both in raw_data and in external data"},
      {[](ModelProto& model) { model.set_ir_version(99); }, "declares IR version 99"},
      {[](ModelProto& model) {
         auto& attribute = *model.mutable_graph()->mutable_node(0)->add_attribute();
         attribute.set_type(AttributeProto::INT);
         attribute.set_f(1);
       },
       "is declared as INT, but holds FLOAT"},
  };
  for (const auto& [spoil, complaint] : cases) {
    ModelProto model = adding();
    spoil(model);
    const Outcome outcome = Folder(model).type("nncv check in/m.onnx");
    EXPECT_THAT(outcome.out, HasSubstr(complaint));
    EXPECT_EQ(outcome.status, 1) << complaint;
  }
  EXPECT_THAT(Folder(adding())("cat in/m.onnx in/m.onnx > twice.onnx; nncv info twice.onnx"),
              HasSubstr("holds 2 graphs"));
}

TEST(OnnxValidity, AFileOfOverTwoGigabytesIsNotCalledDamaged) {
  EXPECT_THAT(Folder(adding())("truncate -s 3G in/m.onnx; nncv info in/m.onnx"),
              AllOf(HasSubstr("Protocol Buffers holds at most 2 GB"), testing::EndsWith("exit 3")));
}

}  // namespace
}  // namespace nncv::test
