// `check` as a CI job calls it.
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

using Json = nlohmann::json;

const std::string sound = "(float[2] x) => (float[2] y) { y = Neg(x) }";

TEST(CheckCommand, FindsTheModelsInADirectoryAndReportsThemInOrder) {
  const Scratch scratch;
  for (const std::string name : {"digits.pdmodel", "digits.pdiparams", "digits.nnp", "seven.npy"})
    scratch.write("b/" + name, map_file(testdata(name)).view);
  for (int k = 0; k < 4; ++k)
    nncv({"convert", testdata("digits.nnp"), scratch.path(fmt::format("b/h{}.nnp", k)), "--params-format", "h5"});
  scratch.write("a.onnx", onnx_bytes(sound));
  scratch.write("c/cut.onnx", "");
  scratch.write("c/config.json", "{}");
  scratch.write(".cache/hidden.onnx", "");

  const Outcome outcome = nncv({"check", scratch.path(""), scratch.path("a.onnx"), "--run", "--json", "-j", "4"});
  Texts names;
  for (const Json& model : Json::parse(outcome.out).at("models").get<std::vector<Json>>())
    names.push_back(fmt::format("{} {}", Path(model["path"]).filename().string(), model["diagnostics"].size()));
  EXPECT_EQ(names, (Texts{"a.onnx 0", "digits.nnp 0", "digits.pdmodel 0", "h0.nnp 0", "h1.nnp 0", "h2.nnp 0",
                          "h3.nnp 0", "cut.onnx 1"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(nncv({"check", scratch.path(""), "--ignore", "damaged-file"}).status, 0);
  EXPECT_EQ(nncv({"check", scratch.path(""), "--ignore", "damaged"}).status, 2);
  EXPECT_EQ(nncv({"check", scratch.path("a.onnx"), "--target", "onnx:99"}).status, 2);
  scratch.write("d/notes.txt", "none");
  EXPECT_THAT(nncv({"check", scratch.path("d")}).out, HasSubstr("holds no model"));
}

TEST(CheckCommand, KeepsNamesHarmlessInEveryFormat) {
  const Scratch scratch;
  const std::string name = "\"<a&\n::error::%0A\x01\xff{0}[x](y)\"";
  const std::string path = scratch.write("a, b.onnx", onnx_bytes("(float[2] x) => (y) { y = Add(x, " + name + ") }"));
  const auto report = [&](const char* format) { return nncv({"check", path, "--format", format}).out; };

  EXPECT_THAT(report("text"), HasSubstr(R"(<a&\n::error::%0A\x01\xff{0})"));
  EXPECT_THAT(report("github"), AllOf(testing::StartsWith("::error file="),
                                      HasSubstr("a%2C b.onnx,title=undefined-value::"), HasSubstr("%250A")));
  EXPECT_EQ(std::ranges::count(report("github"), '\n'), 1);
  EXPECT_THAT(report("junit"),
              AllOf(HasSubstr(R"(tests="1" failures="1")"), HasSubstr(R"(&lt;a&amp;\n::error::%0A\x01\xff)")));
  const Json result = Json::parse(report("sarif"))["runs"][0]["results"][0];
  EXPECT_EQ(result["ruleId"], "undefined-value");
  EXPECT_THAT(result["message"]["text"].get<std::string>(), HasSubstr("{{0}}[x] (y)"));
  EXPECT_THAT(result["locations"].dump(), HasSubstr("/a%2C%20b.onnx"));
  EXPECT_EQ(Json::parse(report("json"))["ok"], false);
}

TEST(Console, ColoursOnlyTheStreamThatTakesIt) {
  std::ostringstream out, err;
  const Status status = cli::main({"diff", "gone.onnx", "gone.onnx"}, {out, err, false, true});
  EXPECT_EQ(status, Status::usage);
  EXPECT_THAT(err.str(), HasSubstr("\x1b[1;31merror: \x1b[0m"));
  cli::main({"check", "gone.onnx"}, {out, err, false, true});
  EXPECT_THAT(out.str(), AllOf(HasSubstr("error: "), Not(HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace nncv::test
