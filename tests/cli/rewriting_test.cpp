// A rewrite changes what was asked for, and keeps the rest.
#include "converters/model_files.h"
#include "tests/support/shell.h"

namespace nncv::test {
namespace {

using testing::EndsWith;

const std::string chain = "(float[N,4] x) => (y) { [first] a = Relu(x)  [second] b = Tanh(a)  y = Neg(b) }";

std::string with_domain(const std::string& domain, const std::string& graph) {
  return fmt::format(R"(<ir_version: 10, opset_import: ["": 21, "{}": 1]> g {})", domain, graph);
}

std::string ops_after(const std::string& text, const std::string& flags) {
  const Shell shell;
  shell.model("a.onnx", text);
  const Outcome outcome = shell.type("nncv convert a.onnx b.onnx " + flags);
  return outcome.status == 0 ? ops_of(read_model(shell.path("b.onnx")).graph) : outcome.err;
}

TEST(Rewriting, KeepsAVendorsOpsUntilAnOpsetIsAskedFor) {
  const std::string text = with_domain(
      "com.microsoft", "(float[1,4] x) => (y) { a = Identity(x)  b = com.microsoft.QuickGelu(a)  y = Neg(b) }");
  EXPECT_EQ(ops_after(text, "--simplify"), "QuickGelu Neg");
  EXPECT_THAT(ops_after(text, "--batch dynamic"), HasSubstr("QuickGelu"));
  EXPECT_THAT(ops_after(text, "--opset 21"), AllOf(HasSubstr("Sigmoid"), Not(HasSubstr("QuickGelu"))));
}

TEST(Rewriting, CarriesAnUnknownOpThroughSimplifyingAndNamesItsDomainElsewhere) {
  const std::string text =
      with_domain("my", "(float[4] x) => (float[4] y) { a = Identity(x)  b = my.Op(a)  y = Neg(b) }");
  EXPECT_EQ(ops_after(text, "--simplify --no-verify"), "Op Neg");
  EXPECT_THAT(ops_after(text, "--opset 20 --no-verify"), HasSubstr("my::Op"));
}

TEST(Rewriting, RefusesWhatAVendorsOpHasBeyondWhatIsKnown) {
  EXPECT_THAT(ops_after(with_domain("com.microsoft", "(float[4] x) => (y) { y = com.microsoft.Gelu<new = 1>(x) }"),
                        "--opset 21"),
              HasSubstr(R"(the attribute "new" is not supported)"));
  EXPECT_THAT(
      ops_after(with_domain("com.microsoft", "(float[4] x) => (y) { y = com.microsoft.Gelu(x, x) }"), "--opset 21"),
      HasSubstr("the input 1 is not supported"));
}

TEST(Rewriting, KeepsNotesAndNodeNamesThroughTextAndWritesEveryShape) {
  const Shell shell;
  shell.model("a.onnx", R"(<ir_version: 10, opset_import: ["": 21], doc_string: "two \"lines\"", model_version: 7,
                            metadata_props: ["names": "{0: 'cat'}"]> g )" +
                            chain);
  ASSERT_EQ(shell.type("nncv convert a.onnx m.nncv && nncv convert m.nncv b.onnx --simplify").status, 0);
  const Model source = read_model(shell.path("a.onnx")), back = read_model(shell.path("b.onnx"));
  EXPECT_EQ(source.notes.size(), 2);
  EXPECT_EQ(back.notes, source.notes);
  EXPECT_THAT(back.metadata, testing::Contains(Metadata::value_type("names", "{0: 'cat'}")));
  EXPECT_EQ(mapped(back.graph.nodes, &Node::name), (Texts{"first", "second", ""}));
  EXPECT_EQ(back.graph.nodes[0].outputs[0].type().text(), "float32[N, 4]");
}

TEST(Rewriting, KeepsAnAttributeThatARuleReadBeforeItDeclined) {
  const Shell shell;
  shell.model("a.onnx", "(float[N,M] x, float[M,N] z) => (y) { s = Shape(z)  y = Reshape<allowzero = 1>(x, s) }");
  EXPECT_THAT(shell("nncv convert a.onnx b.onnx --simplify --opset 20 >log && nncv dump b.onnx"),
              HasSubstr("allowzero=1"));
}

TEST(Rewriting, LeavesWeightsWhereTheSourceHadThem) {
  const Shell shell;
  shell.model("a.onnx", fmt::format("(float[N,1] x) => (y) <float[1,600] w = {{{}}}> {{ y = MatMul(x, w) }}",
                                    fmt::join(iota(0, 600), ",")));
  ASSERT_EQ(shell
                .type(R"(set -e; nncv convert a.onnx b.onnx --external-data yes; nncv convert b.onnx c.onnx --opset 18
                          nncv convert c.onnx d.onnx --external-data no; nncv diff a.onnx d.onnx --ignore structure)")
                .status,
            0);
  EXPECT_EQ(shell.files(), (Texts{"a.onnx", "b.onnx", "b.onnx.data", "c.onnx", "c.onnx.data", "d.onnx"}));
  EXPECT_THAT(shell("nncv convert a.onnx e.nnp --external-data yes"), EndsWith("exit 2"));
}

TEST(Surgery, CutsAPieceOutAndRenamesItsEnds) {
  const Shell shell;
  shell.model("a.onnx", chain);
  ASSERT_EQ(shell.type("nncv convert a.onnx b.onnx --start-at a --output second --rename a=b --rename b=a").status, 0);
  const Graph piece = read_model(shell.path("b.onnx")).graph;
  EXPECT_EQ(ops_of(piece), "Tanh");
  EXPECT_EQ(mapped(concat(piece.inputs, piece.outputs), &Value::name), (Texts{"b", "a"}));
  EXPECT_EQ(piece.inputs[0].type().text(), "float32[N, 4]");
}

TEST(Surgery, SaysWhatCannotBeDone) {
  EXPECT_THAT(ops_after(chain, "--rename a=b"), HasSubstr(R"(two tensors would be called "b")"));
  EXPECT_THAT(ops_after(chain, "--rename a=c --rename a=d"), HasSubstr("renamed twice"));
  EXPECT_THAT(ops_after(chain, "--rename a"), HasSubstr("takes two names"));
  EXPECT_THAT(ops_after(chain, "--start-at b --output a"), HasSubstr("has no tensor or node"));
}

TEST(Surgery, AMistypedCommandGetsASuggestion) {
  EXPECT_THAT(nncv({"covnert", "a.onnx"}).err, HasSubstr(R"(did you mean "convert"?)"));
  EXPECT_THAT(nncv({"train"}).err, HasSubstr("it has bench, check"));
}

}  // namespace
}  // namespace nncv::test
