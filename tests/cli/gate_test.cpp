// `check` and `diff` as a CI job calls them.
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "tests/formats/nnp/network_text.h"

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

Outcome diff_of(const std::string& a, const std::string& b, const Texts& flags = {}) {
  const Scratch scratch;
  return nncv(concat({"diff", scratch.write("a.onnx", onnx_bytes(a)), scratch.write("b.onnx", onnx_bytes(b))}, flags));
}

std::string changed(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

const std::string layers =
    "(float[N,2] x) => (y) <float[2,2] w = {1, 2, 3, 4}> "
    "{ a = Sin(x) b = MatMul(a, w) c = Elu<alpha = 1.0>(b) d = Cos(x) y = Sub(c, d) }";

TEST(Diff, NamesEachChangeAndTheFirstNodeThatDiffers) {
  const std::vector<std::tuple<std::string, std::string, Texts>> table = {
      {"3, 4}", "3, 5}", {"structure: same", "weight \"w\": 1 of 4 values differ", "first at MatMul \"b\""}},
      {"1.0", "2.0", {"Elu \"c\": alpha is 1 in A and 2 in B", "values: same"}},
      {"Cos", "Tan", {"Cos \"d\": it is Cos in A and Tan in B", "weights: same", "first at Cos \"d\""}},
      {"b = MatMul(a, w)", "n = Neg(a) b = MatMul(n, w)", {"structure: different\n  Neg \"n\": only in B\nweights"}},
      {"Cos(x)", "Cos(a)", {"Cos \"d\": it reads \"x\" in A and \"a\" in B"}},
      {"y = Sub(c, d)", "e = Sub(c, d) y = Neg(e)", {"first at Neg \"y\": it is in B"}},
      {"[N,2]", "[3,2]", {"input \"x\": it is float32[N, 2] in A and float32[3, 2] in B", "values: same"}},
      {"Cos", "Odd", {"it is Cos in A and Odd in B", "values: not compared, because B does not run"}},
  };
  for (const auto& [from, to, lines] : table) {
    const Outcome outcome = diff_of(layers, changed(layers, from, to));
    EXPECT_EQ(outcome.status, 4) << to << outcome.err;
    for (const std::string& line : lines) EXPECT_THAT(outcome.out, HasSubstr(line));
  }
}

TEST(Diff, LooksPastInnerNamesAndTheOrderOfNodes) {
  const std::string renamed =
      "(float[B,2] x) => (y) <float[2,2] k = {1, 2, 3, 4}> "
      "{ p = Cos(x) q = Sin(x) r = MatMul(q, k) s = Elu(r) t = Identity(s) y = Sub(t, p) }";
  EXPECT_EQ(diff_of(layers, renamed).status, 0);
  const std::string nudged = changed(layers, "4}", "4.00001}");
  EXPECT_EQ(diff_of(layers, nudged).status, 4);
  EXPECT_EQ(diff_of(layers, nudged, {"--rtol", "1e-4"}).status, 0);
  EXPECT_EQ(diff_of(layers, nudged, {"--ignore", "weights"}).status, 0);
}

TEST(Diff, WorksAcrossFormats) {
  for (const std::string other : {"digits.nnp", "digits.pdmodel"})
    EXPECT_EQ(nncv({"diff", testdata("digits.onnx"), testdata(other)}).status, 0) << other;

  const Scratch scratch;
  const std::string onnx = scratch.write("a.onnx", onnx_bytes("(float[N,2] x) => (y) <float[2,2] w = {1, 3, 2, 4}> "
                                                              "{ s = Sin(x) h = Gemm<transB = 1>(s, w) y = Cos(h) }"));
  const auto against = [&](double corner) {
    NetworkText net;
    net.input("in", {-1, 2}).parameter("fc/W", floats({2, 2}, {1, 2, 3, corner})).call("Sin", {"in"}, {"wave"});
    net.call("Affine", {"wave", "fc/W"}, {"fc"}, "base_axis: 1").call("Cos", {"fc"}, {"out"}).output("out");
    return Json::parse(nncv({"diff", scratch.write("b.nntxt", net.text()), onnx, "--json"}).out);
  };
  EXPECT_EQ(against(4)["same"], true);
  EXPECT_EQ(against(4)["weights"]["verdict"], "same");
  EXPECT_EQ(against(5)["values"]["verdict"], "different");
  EXPECT_EQ(against(5)["first_node"]["name"], "fc");
}

TEST(Diff, TakesAFileOfParametersAlone) {
  const Scratch scratch;
  nncv({"convert", testdata("digits.nnp"), scratch.path("net.nntxt"), "--params-format", "h5"});
  EXPECT_EQ(nncv({"diff", scratch.path("net.h5"), testdata("digits.nnp")}).status, 0);
  const std::string other =
      scratch.write("other.nntxt", "parameter { variable_name: 'conv_b' shape { dim: 1 } data: 0 }");
  const Outcome outcome = nncv({"diff", scratch.path("net.h5"), other});
  EXPECT_EQ(outcome.status, 4);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("weight \"conv_b\": it is float32[16] in A and float32[1] in B"),
                                 HasSubstr("weight \"conv_w\": only in A")));
}

}  // namespace
}  // namespace nncv::test
