#include <nlohmann/json.hpp>

#include "tests/formats/nnp/network_text.h"
#include "tests/support/shell.h"

namespace nncv::test {
namespace {

using Json = nlohmann::json;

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
      {"1.0", "2.0", {"Elu \"c\": alpha is 1 in A and 2 in B", "first at Elu \"c\""}},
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

const Texts by_values = {"--ignore", "interface", "--ignore", "structure", "--ignore", "weights"};

/// Two bodies for one signature.
struct Rivals {
  std::string signature, a, b;
  [[nodiscard]] Outcome diff() const {
    return diff_of(signature + "{" + a + "}", signature + "{" + b + "}", by_values);
  }
};

const std::string four_columns = "(float[N,4] x) => (y) ";

std::string with_constants(const std::string& list) { return four_columns + "<" + list + "> "; }

TEST(Diff, FindsWhatOneTameInputHides) {
  const std::vector<Rivals> table = {
      {four_columns, "y = Relu(x)", "y = Abs(x)"},
      {with_constants("float k = {5000}"), "y = Min(x, k)", "y = Identity(x)"},
      {with_constants("float k = {0.375}"), "y = Less(x, k)", "y = LessOrEqual(x, k)"},
      {with_constants("float k = {0.5}"), "y = Round(x)", "h = Add(x, k) y = Floor(h)"},
      {with_constants("float k = {0}"), "n = IsNaN(x) y = Where(n, k, x)", "y = Identity(x)"},
      {with_constants("float k = {50}"), "t = Sub(x, k) y = Log(t)", "t = Sub(x, k) y = Sqrt(t)"},
      {with_constants("float[4] a = {0, 0, 0, -1e9}, float[4] b = {0.01, 0, 0, -1e9}"), "y = Add(x, a)",
       "y = Add(x, b)"},
      {with_constants("float[4] s = {1, 1, 1, 1}"), "y = LayerNormalization<epsilon = 1e-9>(x, s)",
       "y = LayerNormalization<epsilon = 1e-12>(x, s)"},
      {"(float[H,W] x) => (y) ", "y = Transpose(x)", "s = Shape(x) t = Transpose(x) y = Reshape(t, s)"},
      {"(float[L] x) => (y) <int64[1] a = {0}, int64[1] b = {700}> ", "y = Slice(x, a, b)", "y = Identity(x)"},
      {"(int64[3] x) => (y) <float[6] a = {1, 2, 3, 4, 5, 6}, float[6] b = {1, 2, 3, 4, 5, 7}> ", "y = Gather(a, x)",
       "y = Gather(b, x)"},
      {four_columns, "y = ArgMax<axis = 1>(x)", "y = ArgMax<axis = 1, select_last_index = 1>(x)"},
      {with_constants("int64[1] s = {-1}"), "y = Identity(x)", "f = Reshape(x, s) y = Transpose<perm = [1, 0]>(f)"},
      {with_constants("int64[2] s = {2, 4}"), "y = Identity(x)", "y = Reshape(x, s)"},
  };
  for (const Rivals& rivals : table) EXPECT_EQ(rivals.diff().status, 4) << rivals.b << "\n" << rivals.diff().out;
}

TEST(Diff, HoldsATreeToItsVeryThresholdsAndLeaves) {
  const std::string stump = R"(<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 3]> g (float[N,1] x) => (y) {
    leaf = ai.onnx.ml.TreeEnsembleRegressor<n_targets = 1, nodes_treeids = [0, 0, 0], nodes_nodeids = [0, 1, 2],
      nodes_featureids = [0, 0, 0], nodes_modes = ["BRANCH_LEQ", "LEAF", "LEAF"], nodes_values = [0.3, 0.0, 0.0],
      nodes_truenodeids = [1, 0, 0], nodes_falsenodeids = [2, 0, 0], target_treeids = [0, 0], target_nodeids = [1, 2],
      target_ids = [0, 0], target_weights = [1.0, 2.0]>(x)
    y = Cast<to = 7>(leaf) })";
  EXPECT_EQ(diff_of(stump, stump, by_values).status, 0);
  EXPECT_EQ(diff_of(stump, changed(stump, "LEQ", "LT"), by_values).status, 4);
  EXPECT_EQ(diff_of(stump, changed(stump, "2.0]", "1.0]"), by_values).status, 4);
}

TEST(Diff, RaisesNoAlarmOverRounding) {
  const std::vector<Rivals> table = {
      {with_constants("float k = {3}"), "t = Div(x, k) u = Mul(t, k) y = Sub(u, x)", "y = Sub(x, x)"},
      {with_constants("float k = {10}, float r = {0.1}"), "t = Div(x, k) y = Floor(t)", "t = Mul(x, r) y = Floor(t)"},
      {with_constants("float k = {0.5}"), "y = Sigmoid(x)", "h = Mul(x, k) t = Tanh(h) u = Mul(t, k) y = Add(u, k)"},
      {four_columns, "h = Cast<to = 10>(x) t = Tanh(h) y = Cast<to = 1>(t)", "y = Tanh(x)"},
      {four_columns, "r = RandomNormalLike(x) y = Add(x, r)", "r = RandomNormalLike(x) y = Add(r, x)"},
  };
  for (const Rivals& rivals : table) EXPECT_EQ(rivals.diff().status, 0) << rivals.b << "\n" << rivals.diff().out;
}

TEST(Diff, SaysWhatItRestsOnAndWhatItDidNotReach) {
  const Rivals rivals{with_constants("float k = {2}"), "s = Sin(x) y = Min(s, k)", "y = Sin(x)"};
  EXPECT_THAT(rivals.diff().out, AllOf(HasSubstr("cross 0 of 1 threshold"),
                                       HasSubstr("not reached: Min \"y\": in A, its input was never above 2")));
}

TEST(Diff, GivesNoVerdictWithoutEvidence) {
  const std::vector<Rivals> table = {
      {four_columns, "y = Odd(x)", "y = Even(x)"},
      {with_constants("float k = {-2}"), "s = Sign(x) t = Add(s, k) y = Sqrt(t)",
       "s = Sign(x) t = Add(s, k) y = Log(t)"},
  };
  for (const Rivals& rivals : table) EXPECT_EQ(rivals.diff().status, 3) << rivals.b << "\n" << rivals.diff().out;
}

TEST(Diff, SavesAWitnessAndSaysHowCloseTheOutputsAndLayersAre) {
  const Shell shell;
  const auto scaled = [](const std::string& k) {
    return with_constants("float k = {" + k + "}") + "{ r = Relu(x) y = Mul(r, k) }";
  };
  shell.model("a.onnx", scaled("1"));
  shell.model("b.onnx", scaled("1.1"));
  const Json report = Json::parse(shell.type("nncv diff a.onnx b.onnx --layers --witness w.npz --json").out);
  EXPECT_NEAR(report["outputs"][0]["snr_db"].get<double>(), 20, 0.01);
  EXPECT_EQ(report["outputs"][0]["top1_agreement"], 1);
  EXPECT_EQ(report["layers"][0]["largest_difference"], 0);
  EXPECT_EQ(report["layers"][1]["name"], "y");
  EXPECT_EQ(shell.type("nncv run a.onnx -i w.npz -o y.npy; nncv run b.onnx -i w.npz --expect y.npy").status, 4);
}

TEST(Diff, FindsTheFirstTensorThatPartsFromADump) {
  const Shell shell;
  const auto body = [](const std::string& k) {
    return "<float k = {" + k + "}> { p = Sin(x) q = Mul(p, k) y = Tanh(q) }";
  };
  shell.model("model.onnx", four_columns + body("2"));
  shell.model("same.onnx", "(float[N,4] x) => (p, q, y) " + body("2"));
  shell.model("named.onnx", "(float[N,4] x) => (p, q, y) " + body("3"));
  shell.model("renamed.onnx", "(float[N,4] x) => (c, b, a) <float k = {3}> { a = Sin(x) b = Mul(a, k) c = Tanh(b) }");
  const auto against = [&](const std::string& name) {
    return shell.type(fmt::format(
        "nncv run {0}.onnx -i 0.1,0.2,0.3,0.4 -o {0}.npz; nncv diff model.onnx {0}.npz -i 0.1,0.2,0.3,0.4", name));
  };
  EXPECT_EQ(against("same").status, 0);
  for (const std::string name : {"named", "renamed"})
    EXPECT_THAT(against(name).out, HasSubstr("first at Mul \"q\"")) << name;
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
