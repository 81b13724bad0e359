// What the user gives is used as it was typed, or refused. What the model says of its inputs is followed.
#include "formats/tensors/tensor_files.h"
#include "tests/formats/nnp/network_text.h"
#include "tests/support/shell.h"

namespace nncv::test {
namespace {

const std::string with_gain = "(float[N,2] x, float[1] gain) => (y) <float[1] gain = {2}> { y = Mul(x, gain) }";

void save(const Shell& shell, const std::string& file, const std::map<std::string, Tensor>& arrays) {
  write_tensor_files(shell.path(file),
                     mapped(arrays, [](const auto& one) { return Value(one.first, type_of(one.second)); }),
                     mapped(arrays, [](const auto& one) { return Datum(one.second); }));
}

/// The values of the last row, as in "1,2".
std::string values(const Shell& shell, const std::string& arguments) {
  return shell(fmt::format("nncv run {} -o - | tail -n 1 | tr -d '\\n'", arguments));
}

TEST(Given, ArgumentsArriveAsTheyWereTyped) {
  const Shell shell;
  shell.model("text.onnx", "(string[1] s) => (y) { y = Identity(s) }");
  for (const std::string text : {"[CLS] a, b [SEP]", "[[11]]", "[]", "{}", "%%", " a "}) {
    EXPECT_EQ(values(shell, "text.onnx -i '" + text + "'"), '"' + text + '"');
    EXPECT_EQ(values(shell, "text.onnx '--input=s=" + text + "'"), '"' + text + '"');
  }
  shell.model("[m]", "(float[N,M] x) => (y) { y = Identity(x) }");
  EXPECT_EQ(values(shell, "'[m]' -i '[[1, 2], [3, 4]]'"), "3,4");
  EXPECT_EQ(values(shell, "'[m]' -i '[[11]]'"), "11");
  EXPECT_EQ(values(shell, "'[m]' --random --seed 010"), values(shell, "'[m]' --random --seed 10"));
}

TEST(Given, WhatWouldGoUnusedOrBeChangedIsRefused) {
  const Shell shell;
  shell.model("m.onnx", "(float16[1] x) => (y, z) { y = Neg(x) z = Abs(x) }");
  const Tensor one = floats({1}, {1}), minus = floats({1}, {-1});
  save(shell, "right.npz", {{"y", minus}, {"z", one}});
  save(shell, "more.npz", {{"y", minus}, {"z", one}, {"zz", one}});
  save(shell, "others.npz", {{"a", minus}, {"b", one}});
  save(shell, "ordered.npz", {{"arr_0", minus}, {"arr_1", one}});
  save(shell, "large.npy", {{"x", floats({1}, {70000})}});
  for (const std::string flags : {"right.npz", "ordered.npz", "right.npz --output z"})
    EXPECT_EQ(shell.type("nncv run m.onnx -i 1 --expect " + flags).status, 0) << flags;
  for (const auto& [line, complaint] : std::map<std::string, std::string>{
           {"run m.onnx -i 1 --expect more.npz", "\"zz\", which names none of the outputs"},
           {"bench m.onnx -i 1 --runs 1 --expect others.npz", "\"a\", which names none of the outputs"},
           {"run m.onnx -i large.npy", "float16, which cannot hold 70000"},
           {"run m.onnx -i x=1 -i x=2", "is given twice"},
           {"run m.onnx -i 1 --columns a", "no input is a table"},
           {"diff m.onnx m.onnx --mean 0.5", "are for images"},
           {"info m.onnx --executor e", "are for an NNP"},
           {"convert m.onnx m.nncv --opset 13", "--opset is for ONNX"},
           {"convert m.onnx m.nncv; nncv info m.nncv --params right.npz", "would go unused"},
       })
    EXPECT_THAT(shell("nncv " + line), HasSubstr(complaint));
}

TEST(Given, ParametersMustMatchTheNetworks) {
  const Shell shell;
  const auto network = [&](const std::string& file, const std::string& weight, const std::string& bias, double value) {
    NetworkText net;
    net.input("x", {-1, 1}).parameter(weight, floats({1, 1}, {value})).parameter(bias, floats({1}, {value}));
    shell.write(file, net.call("Affine", {"x", weight, bias}, {"y"}, "base_axis: 1").output("y").text());
  };
  network("m.nntxt", "w", "b", 1);
  network("same.nntxt", "w", "b", 2);
  network("half.nntxt", "w", "bias", 2);
  network("none.nntxt", "weight", "bias", 2);
  EXPECT_EQ(values(shell, "m.nntxt -i 1 --params same.nntxt"), "4");
  EXPECT_THAT(values(shell, "m.nntxt -i 1 --params half.nntxt"), HasSubstr("holds no \"b\"; it has \"bias\""));
  EXPECT_THAT(values(shell, "m.nntxt -i 1 --params none.nntxt"), HasSubstr("no parameter that the network uses"));
}

TEST(Given, AnInputWithADefaultCanBeGivenInEveryWay) {
  const Shell shell;
  shell.model("m.onnx", with_gain);
  save(shell, "in.npz", {{"gain", floats({1}, {5})}, {"x", floats({1, 2}, {1, 2})}});
  shell.write("in.csv", "gain,x__0,x__1\n5,1,2\n");
  shell.write("x.csv", "1,2\n");
  for (const std::string inputs : {"-i 1,2", "-i x.csv"}) EXPECT_EQ(values(shell, "m.onnx " + inputs), "2,4");
  for (const std::string inputs :
       {"-i gain=5 -i 1,2", "-i in.npz", "-i in.csv", "-i x.csv -i gain=5", "-i - --columns x,gain < in.csv"})
    EXPECT_EQ(values(shell, "m.onnx " + inputs), "5,10") << inputs;
  EXPECT_THAT(shell("cat in.csv | nncv run m.onnx -i -"), HasSubstr("names an input that has a default"));
  EXPECT_THAT(shell("nncv info m.onnx"), HasSubstr("inputs with a default:\n  gain  float32[1]"));
}

TEST(Given, AnInputWithADefaultOutlivesEveryRewrite) {
  const Shell shell;
  shell.model("m.onnx", with_gain);
  for (const std::string conversion : {"m.onnx out.onnx", "m.onnx out.onnx --simplify", "m.onnx out.onnx --opset 7",
                                       "m.onnx one.onnx --batch 1; nncv convert one.onnx out.onnx --batch dynamic",
                                       "m.onnx m.nncv; nncv convert m.nncv out.onnx -i gain=3"}) {
    EXPECT_THAT(shell("nncv convert " + conversion), HasSubstr("out.onnx: verified"));
    EXPECT_EQ(values(shell, "out.onnx -i 1,2"), "2,4") << conversion;
    EXPECT_EQ(values(shell, "out.onnx -i 1,2 -i gain=5"), "5,10") << conversion;
  }
  EXPECT_THAT(shell.type("nncv convert m.onnx m.nnp").err, HasSubstr("\"gain\" can no longer be given"));
  EXPECT_THAT(shell.type("nncv convert m.onnx out.onnx --freeze-defaults; nncv diff m.onnx out.onnx").out,
              HasSubstr("optional input only in A"));
}

std::string image_model(const std::string& metadata) {
  return fmt::format(R"(<ir_version: 8, opset_import: ["": 17], metadata_props: [{}]>
      g (float[1,3,1,1] x) => (float[1,3,1,1] y) {{ y = Neg(x) }})",
                     metadata);
}

TEST(Given, PixelsAreAsTheModelSaysUnlessTheUserSaysOtherwise) {
  const Shell shell;
  const std::string bytes = R"("Image.NominalPixelRange": "NominalRange_0_255")";
  const std::string bgr = bytes + R"(, "image.bitmappixelformat": "BGR8")";
  const std::string around_zero = R"("Image.NominalPixelRange": "Normalized_1_1")";
  for (const auto& [metadata, flags, expected] : std::vector<std::array<std::string, 3>>{
           {"", "", "-1,-0.2,-0"},
           {bytes, "", "-255,-51,-0"},
           {bgr, "", "-0,-51,-255"},
           {bgr, "--rgb --pixel-range 10", "-10,-2,-0"},
           {around_zero, "", "-1,0.6,1"},
           {around_zero, "--mean 0.5 --std 0.5", "-1,0.6,1"},
           {R"("Image.ColorSpaceGamma": "Linear")", "", "-1,-0.0331"},
           {R"("Image.BitmapPixelFormat": "Yuv8")", "", "which nncv does not know"},
           {"", "--mean 127.5 --std 127.5", "pass --pixel-range 255"},
           {"", "--std 255", "pass --pixel-range 255"},
           {"", "--pixel-range 255 --mean 127.5 --std 127.5", "-1,0.6,1"},
           {bytes, "--mean 0.485 --std 0.229", "pass --pixel-range 1 "},
       }) {
    shell.model("m.onnx", image_model(metadata));
    EXPECT_THAT(values(shell, fmt::format("m.onnx -i {} {}", testdata("images/orange.png"), flags)),
                HasSubstr(expected));
  }
}

TEST(Given, HowAModelTakesPixelsGoesWithItIntoOtherFormats) {
  const Shell shell;
  shell.model("m.onnx", image_model(R"("Image.NominalPixelRange": "NominalRange_0_255")"));
  std::string source = "m.onnx";
  for (const std::string target : {"a.nnp", "b.nncv", "c.onnx", "d.nntxt"}) {
    EXPECT_EQ(shell.type(fmt::format("nncv convert {} {}", std::exchange(source, target), target)).err, "");
    EXPECT_EQ(values(shell, target + " -i " + testdata("images/orange.png")), "-255,-51,-0") << target;
  }
  EXPECT_THAT(shell("nncv info a.nnp"), HasSubstr("no_image_normalization: true"));
  EXPECT_THAT(shell.type("nncv convert a.nnp m.pdmodel").err, HasSubstr("cannot say how it takes pixels"));
}

TEST(Given, AnExecutorsEvaluationsAreAllMade) {
  const Shell shell;
  const auto with = [&](const std::string& settings) {
    NetworkText net;
    std::string text = net.input("x", {-1, 1}).call("Dropout", {"x"}, {"y"}, "p: 0.2 seed: 3").output("y").text();
    shell.write("m.nntxt", text.insert(text.find('{', text.rfind("executor")) + 1, settings));
  };
  with(" num_evaluations: 4000 ");
  EXPECT_THAT(shell("nncv info m.nntxt"), HasSubstr("num_evaluations: 4000 (mean)"));
  ASSERT_EQ(shell.type("nncv convert m.nntxt m.onnx; nncv convert m.nntxt m.nnp").status, 0);
  for (const std::string model : {"m.nntxt", "m.onnx", "m.nnp"})
    EXPECT_NEAR(std::stod(values(shell, model + " -i 1")), 1, 0.04) << model;
  with(R"( num_evaluations: 4000 repeat_evaluation_type: "std" )");
  EXPECT_NEAR(std::stod(values(shell, "m.nntxt -i 1")), 0.5, 0.04);
  with(R"( num_evaluations: 4000 repeat_evaluation_type: "last" )");
  EXPECT_THAT(values(shell, "m.nntxt -i 1"), testing::AnyOf("0", "1.25"));
}

}  // namespace
}  // namespace nncv::test
