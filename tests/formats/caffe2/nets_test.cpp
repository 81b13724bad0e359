// Nets are written in Caffe2's text form. Expected values follow from the formulas in its operators' documentation.
#include <google/protobuf/text_format.h>

#include <sstream>

#include "cli/values.h"
#include "converters/interface.h"
#include "converters/model_files.h"
#include "formats/caffe2/net.pb.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

/// An op's text, from `op("FC", "x w b", "y", "axis i:2; order s:'NHWC'")`.
std::string op(const std::string& type, const std::string& inputs, const std::string& outputs,
               const std::string& arguments = "") {
  std::string text = fmt::format("op {{ type: '{}'", type);
  for (const auto& [field, names] : {std::pair("input", inputs), std::pair("output", outputs)}) {
    std::istringstream words(names);
    for (std::string name; words >> name;) text += fmt::format(" {}: '{}'", field, name);
  }
  std::istringstream list(arguments);
  for (std::string name, value; list >> name >> std::ws && std::getline(list, value, ';');)
    text += fmt::format(" arg {{ name: '{}' {} }}", name, value);
  return text + " }\n";
}

std::string given(const std::string& name, const Tensor& tensor) {
  return op("GivenTensorFill", "", name,
            fmt::format("shape ints:{}; values floats:{}", tensor.extents(), tensor.reals()));
}

std::string binary(const std::string& text) {
  caffe2::proto::Net net;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &net));
  return net.SerializeAsString();
}

Model model_of(const std::string& predict, const std::string& init = "") {
  const Scratch scratch;
  scratch.write("init_net.pbtxt", init);
  return read_model(scratch.write("predict_net.pbtxt", predict));
}

Texts names_of(const Values& values) { return mapped(values, &Value::name); }

const std::string dense = op("FC", "data w b", "y");
const std::string dense_weights = given("w", floats({1, 2}, {10, 1})) + given("b", floats({1}, {0.5}));

TEST(Caffe2Files, FindsThePairByAnyOfItsNamesInEitherForm) {
  for (const auto& [predict, init] : {std::pair("predict_net.pb", "init_net.pbtxt"),
                                      {"net.pbtxt", "net_init.pb"},
                                      {"a_predict.model", "a_init.model"}}) {
    const Scratch scratch;
    const auto write = [&](const std::string& name, const std::string& text) {
      scratch.write(name, name.ends_with("txt") ? "\xef\xbb\xbf# A net.\r\n" + text : binary(text));
    };
    write(predict, dense);
    write(init, dense_weights);
    scratch.write("value_info.json", R"({"data": [1, [-1, 2]]})");
    for (const std::string path : {predict, init, ""}) {
      const Model model = read_model(scratch.path(path));
      EXPECT_EQ(output_type(model), "float32[N, 1]") << predict << " by " << path;
      EXPECT_TRUE(is_close(run(model, {ramp({2, 2})})[0], floats({2, 1}, {1.5, 23.5})));
    }
  }
}

TEST(Caffe2Files, FindsInputsThatTheInitNetHides) {
  for (const std::string& dummy : {given("data", floats({1, 1}, {0})), op("ConstantFill", "", "data", "shape ints:1")})
    EXPECT_EQ(names_of(model_of(dense, dense_weights + dummy).graph.inputs), Texts{"data"});

  Model model = model_of(op("Mul", "x gain", "y"), given("gain", floats({1}, {3})));
  EXPECT_EQ(names_of(model.graph.inputs), Texts{"x"});
  for (const std::string shape : {"x=2", "gain=2"}) override_shape(model, cli::parse_shape(shape));
  EXPECT_TRUE(is_close(run(model, {floats({2}, {1, 2}), floats({2}, {5, 7})})[0], floats({2}, {5, 14})));
}

TEST(Caffe2Files, GivesEachWriteAValueAndANameItsLast) {
  Model model =
      model_of(op("Scale", "x", "a", "scale f:2") + op("Relu", "x", "x") + op("Sum", "a x", "a") + op("Sqr", "a", "y"));
  override_shape(model, cli::parse_shape("2"));
  EXPECT_EQ(names_of(model.graph.outputs), Texts{"y"});
  select_outputs(model, {"a", "a@1"});
  const Data outputs = run(model, {floats({2}, {-1, 1})});
  EXPECT_TRUE(is_close(outputs[0], floats({2}, {-2, 3})));
  EXPECT_TRUE(is_close(outputs[1], floats({2}, {-2, 2})));
}

TEST(Caffe2Files, ANetWithNoWeightsStillHasShapes) {
  const Scratch scratch;
  const std::string net = scratch.write("predict_net.pbtxt", op("Conv", "data w b", "c", "kernel i:3; stride i:2") +
                                                                 op("Mul", "c gain", "c", "broadcast i:1; axis i:1") +
                                                                 op("FC", "c v d", "y"));
  const Outcome dump = nncv({"dump", net, "--shape", "N,3,9,9"});
  EXPECT_EQ(dump.status, 0);
  EXPECT_THAT(dump.out, AllOf(HasSubstr("c: float32[N, ?, 4, 4]"), HasSubstr("y: float32[N, ?]")));
  EXPECT_THAT(nncv({"run", net, "--random"}).err, HasSubstr("no init net"));

  Model untrained =
      model_of(dense, op("XavierFill", "", "w", "shape ints:[5,2]") + op("ConstantFill", "", "b", "shape ints:5"));
  override_shape(untrained, cli::parse_shape("N,2"));
  EXPECT_THAT(findings(untrained), HasSubstr("untrained"));
}

TEST(Caffe2Files, NamesWhatIsWrongWithAFile) {
  const auto error = [](const std::string& predict, const std::string& init) {
    return error_of([&] { model_of(predict, init); });
  };
  EXPECT_THAT(error(dense + "op { type: 7 }", ""), HasSubstr("line 2"));
  EXPECT_THAT(error(dense, op("GivenTensorFill", "", "w", "shape ints:[1,2]; values floats:1")),
              HasSubstr("do not fill"));
  EXPECT_THAT(error(dense, op("GivenTensorFill", "", "w", "shape ints:4000000000000")), HasSubstr("do not fill"));
  EXPECT_THAT(error(op("Scale", "x", "y", "scale f:1; scale f:2"), ""), HasSubstr("twice"));
  const std::string whole = binary(dense_weights);
  EXPECT_THAT(error(dense, whole.substr(0, whole.size() - 3)), HasSubstr("cut off"));
}

TEST(Caffe2Files, ANetOverRecordFieldsTurnsADataSetIntoOneThatFeedsTheNextRun) {
  const Scratch scratch;
  const std::string net = testdata("records/predict_net.pbtxt");
  const std::string people = scratch.write("in.csv", "uid,value\n1,1.4\n2,1.5\n6,1.6\n7,1.7\n");
  const Outcome once = nncv({"run", net, "-i", people, "--json"});
  EXPECT_EQ(std::ranges::count(once.out, '\n'), 4) << once.err;
  const Outcome twice = nncv({"run", net, "-i", scratch.write("once.jsonl", once.out), "--format", "csv"});
  EXPECT_THAT(twice.out, testing::EndsWith("\n4,0\n8,0\n24,0\n28,0\n")) << twice.err;
}

struct OpCase {
  std::string predict;
  Tensor x, y;
  std::string init = {};
};

Tensor row(const Reals& values) { return floats({1, 1, 1, std::ssize(values)}, values); }

TEST(Caffe2Ops, FollowTheirLegacyRules) {
  const std::string three = given("w", floats({3}, {10, 20, 30}));
  const std::vector<OpCase> cases = {
      // Caffe rounds up, and then counts the pad that this adds.
      {op("MaxPool", "x", "y", "kernels ints:[1,2]; strides ints:[1,2]; legacy_pad i:3"), row({1, 2, 3, 4, 5}),
       row({2, 4, 5})},
      {op("AveragePool", "x", "y", "kernels ints:[1,2]; strides ints:[1,2]; legacy_pad i:3; count_include_pad i:1"),
       row({1, 3, 5}), row({2, 2.5})},
      // SAME puts the odd pixel last, and may pad by less than nothing.
      {op("AveragePool", "x", "y", "kernel_h i:1; kernel_w i:2; legacy_pad i:2"), row({1, 3, 5}), row({2, 4, 5})},
      {op("MaxPool", "x", "y", "kernel i:1; strides ints:[1,5]; legacy_pad i:2"), row({1, 2, 3, 4, 5}), row({3})},
      {op("PadImage", "x", "y", "pad_t i:1; pad_l i:1"), row({1, 2}), row({1, 2})},
      {op("PadImage", "x", "y", "pads ints:[0,1,0,0]; mode s:'reflect'"), row({1, 2}), row({2, 1, 2})},
      {op("Conv", "x w", "y", "kernels ints:[1,2]; order s:'NHWC'"), ramp({1, 1, 2, 2}), row({320}),
       given("w", floats({1, 1, 2, 2}, {0, 0, 10, 100}))},
      {op("ConvTranspose", "x w", "y", "kernel i:1; strides ints:[1,2]; adjs ints:[0,1]"), row({1, 2}),
       row({3, 0, 6, 0}), given("w", row({3}))},
      {op("Add", "x w", "y", "broadcast i:1; axis i:0"), ramp({3, 2}), floats({3, 2}, {10, 11, 22, 23, 34, 35}), three},
      {op("Add", "x w", "y", "broadcast i:1; axis_str s:'C'"), ramp({1, 3, 1, 1}), floats({1, 3, 1, 1}, {10, 21, 32}),
       three},
      {op("Softmax", "x", "y"), floats({1, 2, 2}, {7, 7, 7, 7}), floats({1, 2, 2}, {0.25, 0.25, 0.25, 0.25})},
      {op("Slice", "x", "y", "starts ints:[-4]; ends ints:[-2]"), ramp({5}), floats({2}, {2, 3})},
      {op("Concat", "x x", "unused y", "axis i:0") + "external_output: 'y'", ramp({3}),
       integers({2}, {3, 3}, DType::int32)},
      {op("ChannelShuffle", "x", "y", "group i:2"), ramp({1, 4, 1}), floats({1, 4, 1}, {0, 2, 1, 3})},
      {op("ReduceFrontMean", "x", "y"), ramp({2, 2}), floats({2}, {1, 2})},
      {op("LengthsMean", "x n", "y"), ramp({3}), floats({3}, {0.5, 0, 2}),
       op("GivenTensorIntFill", "", "n", "shape ints:3; values ints:[2,0,1]")},
      // With no else_net, a blob keeps its value.
      {op("Copy", "x", "y") + op("IsEmpty", "x", "c") + op("If", "c", "y", "then_net n {" + op("Sqr", "x", "y") + "}"),
       ramp({3}), ramp({3})},
  };
  for (const OpCase& test : cases) {
    Model model = model_of(test.predict, test.init);
    override_shape(model, cli::parse_shape(fmt::format("x={}", fmt::join(test.x.extents(), ","))));
    EXPECT_TRUE(is_close(run(model, {test.x})[0], test.y)) << test.predict;
  }
}

TEST(Caffe2Ops, RefuseWhatCaffe2RefusesOrLeavesUndefined) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {op("MaxPool", "x", "y", "kernel i:1; stride i:2; legacy_pad i:3"), "garbage"},
      {op("MaxPool", "x", "y", "kernel i:2; pad i:2"), "smaller than the kernel"},
      {op("MaxPool", "x", "y", "kernel i:2; pad i:1; legacy_pad i:2"), "allows no pads"},
      {op("MaxPool", "x", "y", "kernel i:2; stride i:0"), "at least 1"},
      {op("Add", "x w", "y", "broadcast i:1; axis i:1"), "does not line up"},
      {op("Split", "x", "a b c"), "add up to"},
      {op("ReduceBackSum", "x w", "y"), "only 1 are supported"},
      {op("Relu", "x", "y", "slope f:2"), "\"slope\" is not supported"},
  };
  for (const auto& [predict, message] : cases) {
    Model model = model_of(predict, given("w", ramp({2, 1, 4})));
    override_shape(model, cli::parse_shape("x=1,2,4,4"));
    EXPECT_THAT(findings(model), HasSubstr(message)) << predict;
  }
}

}  // namespace
}  // namespace nncv::test
