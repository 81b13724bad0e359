#include "converters/model_files.h"
#include "formats/paddle/program.pb.h"
#include "tests/formats/paddle/programs.h"

namespace nncv::test {
namespace {

// Sorted by name, w10 comes before w2.
const PaddleProgram affine = {
    {{"x", Ints{-1, 2}}},
    {{{"mul", "X=x Y=w2", "Out=h"}, {"elementwise_add", "X=h Y=w10", "Out=y", {{"axis", 1}}}}},
    {"y"},
    {{"w2", Ints{2, 1}}, {"w10", Ints{1}}}};

std::string matrix() { return tensor_stream(floats({2, 1}, {2, 3})); }
std::string bias() { return tensor_stream(floats({1}, {100})); }

void expect_affine(const Path& path, const ReadOptions& options = {}) {
  const Model model = read_model(path, options);
  EXPECT_EQ(output_type(model), "float32[N, 1]");
  EXPECT_TRUE(is_close(run(model, {floats({1, 2}, {1, 10})})[0], floats({1, 1}, {132})));
}

TEST(PaddleRead, FindsAModelByFilePrefixOrDirectory) {
  const Scratch folder;
  folder.write("net.v1.pdmodel", affine.bytes());
  folder.write("net.v1.pdiparams", bias() + matrix());
  folder.write("settings.json", "{}");
  for (const auto* name : {"net.v1.pdmodel", "net.v1", "."}) expect_affine(folder.path(name));
  folder.write("other.pdmodel", affine.bytes());
  EXPECT_THAT(error_of([&] { read_model(folder.path(".")); }), HasSubstr("net.v1.pdmodel, other.pdmodel"));
}

TEST(PaddleRead, TakesFluidWeightsSeparateCombinedOrNamed) {
  const Scratch separate, combined, bare;
  for (const Scratch* folder : {&separate, &combined, &bare}) folder->write("__model__", affine.bytes());
  separate.write("w2", matrix());
  separate.write("w10", bias());
  expect_affine(separate.path("."));
  const Path weights = combined.write("__params__", bias() + matrix());
  expect_affine(combined.path("."));
  expect_affine(bare.path("."), {weights});
}

TEST(PaddleRead, GivesShapesButNoValuesWithoutWeights) {
  const Scratch folder;
  const std::string path = folder.write("m.pdmodel", affine.bytes());
  EXPECT_THAT(nncv({"info", path}).out, HasSubstr("[N, 1]"));
  const Outcome outcome = nncv({"run", path, "--random"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("m.pdiparams"), HasSubstr("missing-weights")));
}

TEST(PaddleRead, NamesWhatIsWrongWithTheWeights) {
  const std::string whole = bias() + matrix();
  const std::vector<std::pair<std::string, std::string>> cases = {
      {whole.substr(0, whole.size() - 1), "too short to hold \"w2\""},
      {whole + bias(), "too long"},
      {matrix() + bias(), "holds float32[2, 1] where \"w10\" is float32[1]"},
      {"\x80\x02}q", "pickle"},
      {"some words of text", "holds no Paddle tensor"},
  };
  for (const auto& [weights, message] : cases) {
    const Scratch folder;
    folder.write("m.pdiparams", weights);
    const Outcome outcome = nncv({"run", folder.write("m.pdmodel", affine.bytes()), "--random"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(PaddleRead, KeepsWeightFilesInsideTheFolder) {
  PaddleProgram program = affine;
  program.parameters[0].name = "../w";
  EXPECT_THAT(error_of([&] { std::ignore = program.model(); }), HasSubstr("outside its folder"));
}

TEST(PaddleRead, OrdersInputsByColumn) {
  const Model model = PaddleProgram{{{"a", Ints{-1}}, {"b", Ints{-1, 3}}}, {{}}, {"b"}}.model();
  EXPECT_EQ(mapped(model.graph.inputs, &Value::name), (Texts{"a", "b"}));
  EXPECT_EQ(model.graph.inputs[1].type().text(), "float32[b_0, 3]");
}

TEST(PaddleRead, WithoutFeedsTakesTheVariablesMarkedForFeeding) {
  paddle::proto::Program program;
  ASSERT_TRUE(program.ParseFromString(PaddleProgram{{}, {{}}, {}, {}, {{"a", Ints{2}}, {"b", Ints{2}}}}.bytes()));
  program.mutable_blocks(0)->mutable_variables(1)->set_need_check_feed(true);
  const Model model = read_model(Scratch().write("__model__", program.SerializeAsString()));
  EXPECT_EQ(mapped(model.graph.inputs, &Value::name), Texts{"b"});
}

TEST(PaddleRead, RefusesDamagedPrograms) {
  const std::string pir = pir_file({pir_input(1, "x"), pir_output(1, 2)});
  const PaddleProgram lacks_block = {{}, {{{"while", "", "", {{"sub_block", 1}}}}}};
  for (const std::string& bytes :
       {affine.bytes().substr(0, 40), lacks_block.bytes(), pir.substr(0, 90), pir_file({"{}"})}) {
    const Outcome outcome = nncv({"info", Scratch().write("model", bytes)});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("damaged-file"));
  }
}

TEST(PaddleRead, TakesPirWithAByteOrderMarkAndParameters) {
  const std::string parameter =
      R"({"#":"p","A":[0,1,1,"w"],"O":{"%":1,"TT":{"#":"0.t_dtensor","D":[{"#":"0.t_f32"},[1]]}}})";
  const std::string unsaved = R"({"#":"p","A":[0,1,1,"state"],"O":{"%":9,"TT":{"#":"NULL"}},"OA":[0,1,0]})";
  const Scratch folder;
  folder.write("m.json", "\xef\xbb\xbf\r\n" + pir_file({unsaved, parameter, pir_input(2, "x"),
                                                        pir_op("1.add", {2, 1}, {3}), pir_output(3, 4)}));
  folder.write("m.pdiparams", bias());
  const Model model = read_model(folder.path("m"));
  EXPECT_EQ(model.format, "pir");
  EXPECT_EQ(model.graph.outputs[0].name(), "y");
  EXPECT_TRUE(is_close(run(model, {floats({2}, {1, 2})})[0], floats({2}, {101, 102})));
}

}  // namespace
}  // namespace nncv::test
