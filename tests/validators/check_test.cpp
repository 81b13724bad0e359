#include "validators/checks/check.h"

#include "runner/cpu/cpu.h"
#include "tests/formats/nnp/network_text.h"
#include "tests/formats/paddle/programs.h"

namespace nncv::test {
namespace {

using enum Constraint::Relation;
using Table = std::vector<std::pair<std::string, std::string>>;

const Dim h = Dim::symbol("H"), w = Dim::symbol("W");

std::string found_in(const Model& model, const CheckOptions& options) {
  return fmt::format("{}", fmt::join(mapped(check(model, options), &Diagnostic::text), "\n"));
}

void expect_findings(const Table& table, const CheckOptions& options = {}) {
  for (const auto& [text, expected] : table) {
    if (expected.empty())
      EXPECT_EQ(found_in(onnx_model(text), options), "") << text;
    else
      EXPECT_THAT(found_in(onnx_model(text), options), HasSubstr(expected)) << text;
  }
}

std::string sentences(const std::vector<Constraint>& constraints) {
  return fmt::format("{}", fmt::join(mapped(SizeRules(constraints).findings(), &Diagnostic::message), "; "));
}

TEST(SizeRules, ReadAsSentencesAndDropWhatIsImplied) {
  const auto meets = [](int64_t stride, int64_t coarser, const auto& scaled) {
    return Constraint{scaled(h, stride), broadcastable, scaled(h, coarser) * (coarser / stride)};
  };
  const std::vector<std::pair<std::vector<Constraint>, std::string>> table = {
      {{meets(16, 32, floor_div), meets(1, 32, floor_div), meets(2, 4, floor_div)}, "H must be divisible by 32"},
      {{meets(16, 32, ceil_div), meets(4, 32, ceil_div)}, "H must be divisible by 32, or at most 3 below such a size"},
      {{{h - 2, at_least, 1}, {floor_div(h - 1, 2), at_least, 5}}, "H must be at least 11"},
      {{{h, divisible, 4}, {h, divisible, 6}, {h, at_least, 7}}, "H must be divisible by 12"},
      {{{h, broadcastable, min(h, 100)}}, "H must be at most 100"},
      {{{h, broadcastable, 4}}, "H must be 1 or 4"},
      {{{floor_div(h, 32), equal, 7}}, "H must be at least 224; H must be at most 255"},
      {{{h + 4, divisible, 16}}, "H must leave a remainder of 12 when divided by 16"},
      {{{h, equal, 16000}}, "H must be 16000"},
      {{{h, divisible, 2}, {h * w, divisible, 2}}, "H must be divisible by 2"},
      {{{h * w, equal, 600}}, "H*W must equal 600"},
      {{{h, equal, w}, {w, at_least, 3}, {max(h, w), equal, h}}, "H must be at least 3; H must equal W"},
  };
  for (const auto& [constraints, expected] : table) EXPECT_EQ(sentences(constraints), expected);
}

TEST(SizeRules, FailWhereNoSizeMeetsThemAll) {
  for (const std::vector<Constraint>& constraints : std::vector<std::vector<Constraint>>{
           {{h, divisible, 2}, {h + 1, divisible, 4}},
           {{h, equal, w}, {h, equal, 3}, {w, equal, 4}},
           {{h, equal, w}, {h, equal, w + 1}},
       })
    EXPECT_EQ(status_of(SizeRules(constraints).findings()), Status::invalid) << sentences(constraints);
  EXPECT_EQ(sentences({{h, broadcastable, h - 1}}), "H must be 1 or 2");
}

TEST(SizeSet, AgreesWithTheConstraintFarPastItsLimit) {
  for (const Constraint& constraint : std::vector<Constraint>{{floor_div(h + 5, 6) * 2, equal, floor_div(h + 1, 3)},
                                                              {max(h - 9, 4), divisible, 5},
                                                              {90, divisible, h},
                                                              {h * h, at_least, 300}}) {
    SizeSet set = SizeSet::spanning({constraint}).value();
    set.narrow(constraint);
    Ints expected = iota(1, 3000), listed_sizes = set.from(1, 3000);
    std::erase_if(expected, [&](int64_t size) { return constraint.holds({{"H", size}}) != Truth::yes; });
    std::erase_if(listed_sizes, [](int64_t size) { return size >= 3000; });
    EXPECT_EQ(listed_sizes, expected) << constraint.text();
  }
}

TEST(Check, FindsWhatWouldStopAKernel) {
  const std::string branches = "(bool c, float[2,3] x) => (y) { y = If(c) <then_branch = t () => (a) { a = Neg(x) }, ";
  expect_findings({
      {"(int32[N] x) => (y) <int32 d = {0}> { y = Div(x, d) }", "error: Div \"y\": an integer is divided by 0"},
      {"(float[N] x) => (y) <float d = {0}> { y = Div(x, d) }", ""},
      {"(float[2,3] x) => (y) <int64[1,2] i = {1, 3}> { y = GatherND(x, i) }", "the index 3 is outside an axis of 3"},
      {"(float[2,L] x) => (y) <int64[1,2] i = {1, 3}> { y = GatherND(x, i) }", "L must be at least 4"},
      {"(float[2] x, float[1] u) => (y) <int64[1,1] i = {-3}> { y = ScatterND(x, i, u) }", "the index -3 is outside"},
      {"(float[1500] x) => (y) <int64 a = {0}, int64 b = {2000}, int64 c = {1}> { i = Range(a, b, c) y = Gather(x, i) "
       "}",
       "the index 1999 is outside an axis of 1500"},
      {"(float[L] x) => (y) <int64 a = {0}, int64 c = {1}, float[6] t = {1, 2, 3, 4, 5, 6}> "
       "{ n = Size(x) i = Range(a, n, c) y = Gather(t, i) }",
       "note: Gather \"y\": L must be at most 6"},
      {"(float[3,1] x) => (y) <int64[1] n = {4}> { y = ReverseSequence(x, n) }",
       "a length is 4, but there are 3 steps"},
      {"(float[2] x) => (y) <int64 i = {2}> { s = SequenceConstruct(x, x) y = SequenceAt(s, i) }",
       "the position 2 is outside a sequence of 2 items"},
      {"() => (y) { s = SequenceEmpty() y = ConcatFromSequence<axis = 0>(s) }", "the sequence is empty"},
      {"(float[2] x) => (y) { y = Elu<alpha = \"much\">(x) }", "\"alpha\" is a text, but must be a number"},
      {"(complex64[N] x) => (y) { y = Relu(x) }", "error: Relu \"y\": this op does not take complex64"},
      {"(string[1] x) => (y) { y = RegexFullMatch<pattern = \"(\">(x) }", "the pattern \"(\" is faulty"},
      {"(float[1] x) => (y) <int64[2] s = {9000000, 9000000}> { e = Expand(x, s) y = Exp(e) }", "[too-large]"},
      {"(float[1] x) => (y) { y = Loop(\"\", \"\", x) <body = b (i, c, v) => (d, u) { d = Identity(c) u = Neg(v) }> }",
       "the loop never ends"},
      {"(int64 n, float[2] x) => (y) { y = Loop(n, \"\", x) <body = b (i, c, v) => (d, u) { d = IsNaN(v) u = Neg(v) }> "
       "}",
       "its body gives bool[2] as the condition"},
      {branches + "else_branch = e () => (b) <int64[1] i = {5}> { b = GatherND(x, i) }> }",
       "error: GatherND \"b\": the index 5"},
      {"(float[1,1] x) => (y) { y = ai.onnx.ml.TreeEnsembleRegressor<n_targets = 1, nodes_treeids = [0], "
       "nodes_nodeids = [0], nodes_featureids = [0], nodes_truenodeids = [0], nodes_falsenodeids = [0], "
       "nodes_modes = [\"BRANCH_LT\"], nodes_values = [0.5]>(x) }",
       "never reaches a leaf"},
  });
}

TEST(Check, FollowsIndicesThroughACumSum) {
  const std::string positions =
      "(float[L] x) => (y) <int64 a = {0}, int64 one = {1}, float[3] t = {1, 2, 3}> "
      "{ s = Shape(x) ones = ConstantOfShape<value = int64[1] {1}>(s) i = CumSum(ones, a) ";
  expect_findings({
      {positions + "y = Gather(t, i) }", "L must be 1 or 2"},
      {positions + "k = Sub(i, one) y = Gather(t, k) }", "L must be 1, 2 or 3"},
      {"(float[2,3] x) => (y) <int64 a = {2}> { y = CumSum(x, a) }", "axis 2 does not exist at rank 2"},
      {"(float[2,3] x) => (y) <int64[2] a = {0, 1}> { y = CumSum(x, a) }", "must have one element"},
  });
}

TEST(Check, FollowsTheRoundsOfALoopThatAreSureToRun) {
  const auto loop = [](int64_t rounds, const std::string& body) {
    return fmt::format(
        "(float[100] x, float[1] v0) => (y) <int64 n = {{{}}}, int64 five = {{5}}> "
        "{{ y = Loop(n, \"\", v0) <body = b (i, c, v) => (d, u) {{ {} }}> }}",
        rounds, body);
  };
  const std::string picks = "g = Gather(x, i) u = Add(v, g) ", goes_on = "d = Identity(c) ";
  const std::string grows = "u = Concat<axis = 0>(v, v) e = Add(v, x) f = ReduceSum(e) d = Less(f, f)";
  expect_findings({
      {loop(100, goes_on + picks), ""},
      {loop(101, goes_on + picks), "error: Gather \"g\": the index 100 is outside an axis of 100"},
      {loop(101, picks + "d = Less(i, five)"), ""},
      {loop(1, goes_on + "e = Add(v, x) f = ReduceSum(e) u = Concat<axis = 0>(v, f)"), ""},
      {loop(2, goes_on + "e = Add(v, x) f = ReduceSum(e) u = Concat<axis = 0>(v, f)"),
       "[2] and [100] do not broadcast"},
      {loop(2, grows), ""},
  });
}

TEST(Check, LooksPastFreeSizes) {
  const std::string two =
      "(bool c, float[L] x) => (y, z) <int64[1] two = {2}, int64[1] five = {5}> { y = Reshape(x, two) ";
  expect_findings({
      {two + "z = Reshape(x, five) }",
       "error: Reshape \"z\": no size of L works: here L must be 5, but for Reshape \"y\", L must be 2"},
      {two +
           "z = If(c) <then_branch = t () => (a) { a = Reshape(x, five) }, else_branch = e () => (b) { b = Neg(x) }> }",
       "warning: Reshape \"a\": in the then_branch of \"z\", no size of L works"},
      {"(float[N,3] x) => (y) <float[2,1] w = {1, 2}> { s = Squeeze(x) y = MatMul(s, w) }", "MatMul \"y\""},
      {"(float[N,2] x) => (y) <float[2,1] w = {1, 2}> { s = Squeeze(x) y = MatMul(s, w) }", ""},
      {"(float[] x) => (y) { y = Neg(x) }", "warning: the input \"x\" has no declared shape"},
      {"(float[2,3] x) => (y) { y = MatMul(x, x) }", "note: it reads \"x\" float32[2, 3], \"x\" float32[2, 3]"},
  });
}

TEST(Check, WarnsOfTrainingModeAndOfOpsThatTheOpsetLacks) {
  const std::string dropout = "(float[2] x) => (y) <float r = {0.5}, bool t = {";
  expect_findings({{dropout + "1}> { y = Dropout(x, r, t) }", "Dropout \"y\": it is in training mode"},
                   {dropout + "0}> { y = Dropout(x, r, t) }", ""}});
  const auto normalized = [](const std::string& mode) {
    NetworkText net;
    net.input("x", {-1, 2});
    for (const char* name : {"b", "g", "m", "v"}) net.parameter(name, floats({1, 2}, {1, 1}));
    return findings(
        net.call("BatchNormalization", {"x", "b", "g", "m", "v"}, {"y"}, "axes: 1 decay_rate: 0.9 eps: 0.1 " + mode)
            .output("y")
            .model());
  };
  EXPECT_THAT(normalized("batch_stat: true"), HasSubstr("[training-mode]"));
  EXPECT_EQ(normalized("batch_stat: false"), "");
  const PaddleOp norm{"batch_norm", "X=x Scale=p Bias=p Mean=p Variance=p", "Y=y", {{"is_test", false}}};
  EXPECT_THAT(findings(PaddleProgram{{{"x", Ints{2, 2}}, {"p", Ints{2}}}, {{norm}}}.model()),
              HasSubstr("[training-mode]"));
  expect_findings({{"(float[1,2] x) => (y) { y = ai.onnx.ml.ZipMap<classlabels_int64s = [4, 5]>(x) }", ""}});
  EXPECT_THAT(findings(onnx_model("(float[2] x) => (y) { y = Gelu(x) }", 13)),
              HasSubstr("warning: Gelu \"y\": the file declares opset 13, but it has no Gelu"));
}

TEST(Check, NamesTheNodeThatPinsTheBatch) {
  const std::string pin = "<int64[2] t = {1, 4}> ";
  expect_findings(
      {
          {"(float[1,2,2] x) => (y) " + pin + "{ y = Reshape(x, t) }", "input \"x\": its shape is [1, 2, 2]"},
          {"(float[1,2,2] x) => (y) " + pin + "{ y = Reshape(x, t) }", "Reshape \"y\": it pins the batch"},
          {"(float[N,4] x, int64 n) => (y) " + pin +
               "{ y = Loop(n, \"\", x) <body = b (i, c, v) => (c, u) { r = Reshape(x, t) u = Add(v, r) }> }",
           "Reshape \"r\": it pins the batch: N must be 1"},
          {"(float[N,4] x, int64 n) => (y) { y = Loop(n, \"\", x) <body = b (i, c, v) => (c, u) { u = Softmax<axis = "
           "0>(v) }> }",
           "Softmax \"u\": it works along axis 0"},
          {"(float[N,4] x) => (y) { y = Softmax(x) }", ""},
          {"(float[N,4,2] x) => (y) <int64 axis = {0}> { y = DFT(x, \"\", axis) }", "it works along axis 0"},
          {"(float[N,4,2] x) => (y) { y = DFT(x) }", ""},
          {"(float[N,4] x) => (y) <int64[4] pads = {1, 0, -1, 0}> { y = Pad(x, pads) }", "it works along axis 0"},
          {"(float[N,4] x, int64[4] n) => (y) { y = ReverseSequence(x, n) }", "it works along axis 0"},
          {"(float[N,4] x) => (y) { y = EyeLike(x) }", "it works along axis 0"},
      },
      {.require_dynamic_batch = true});
}

TEST(Check, ListsEveryBlockerOfATarget) {
  const Model model =
      onnx_model("(float[N,L] x, string[2] s) => (a, b, c) { a = NonZero(x) b = StringConcat(s, s) c = Odd(x) }");
  EXPECT_THAT(found_in(model, {.targets = {{&format_named("nnp")}}}),
              AllOf(HasSubstr("fix L"), HasSubstr("StringConcat \"b\""), HasSubstr("Odd \"c\"")));
  const Model sampler = onnx_model("(float[1,1,2,2] x, float[1,2,2,2] g) => (y) { y = GridSample(x, g) }");
  EXPECT_THAT(found_in(sampler, {.targets = {{&format_named("onnx"), {.opset = 7}}}}),
              HasSubstr("opset 7 cannot hold it"));
  EXPECT_EQ(found_in(sampler, {.targets = {{&format_named("onnx"), {.opset = 20}}, {&format_named("onnx")}}}), "");
}

TEST(Check, RunsAndNamesTheFirstNodeAtFault) {
  expect_findings(
      {
          {"(float[N,2] x) => (y) <float[2,1] w = {1, nan}> { y = MatMul(x, w) }",
           "the weight \"w\" holds NaN in 1 of its 2 values"},
          {"(float[N,2] x) => (y) <float[1,2] w = {1, inf}> { t = Transpose(w) y = MatMul(x, t) }",
           "MatMul \"y\": the weight \"w\" holds infinity"},
          {"(float[N,2] x) => (y) <float[2] mask = {0, -inf}> { m = Add(x, mask) y = Softmax(m) }", ""},
          {"(float[4] x) => (y) { n = Neg(x) r = Sqrt(n) y = Exp(r) }", "error: Sqrt \"r\": 4 of the 4 values"},
          {"(float[4] x) => (y) { n = Neg(x) r = Sqrt(n) y = IsNaN(r) }", "warning: Sqrt \"r\""},
          {"(float[4] x) => (y) <int64 n = {3}> { y = Loop(n, \"\", x) <body = b (i, c, v) => (c, u) { u = Log(v) }> }",
           "error: Log \"u\""},
          {"(float[2] x) => (y) <int64 n = {2}> { y = Loop(n, \"\", x) <body = b (i, c, v) => (c, u) "
           "{ s = Add(v, x) u = Concat<axis = 0>(s, s) }> }",
           "error: Add \"s\": the shapes [4] and [2] do not broadcast"},
          {"(float[L] x) => (y) <int64 a = {0}, int64 c = {1}, float[1] t = {1}> { n = Size(x) i = Range(a, n, c) y = "
           "Gather(t, i) }",
           "L must be 1"},
          {"(int64[64] x) => (y) { y = Div(x, x) }", ""},
      },
      {.trial = TrialOptions()});

  Backend with_wrong_tanh = cpu::backend(1, Tuning::never);
  with_wrong_tanh.compile = [sound = with_wrong_tanh.compile](Graph segment) {
    for (Node& node : segment.nodes)
      if (node.op == "Tanh") node.op = "Sin";
    return sound(std::move(segment));
  };
  EXPECT_THAT(found_in(onnx_model("(float[9] x) => (y) { a = Neg(x) b = Tanh(a) y = Exp(b) }"),
                       {.trial = TrialOptions{{.backend = with_wrong_tanh}}}),
              AllOf(HasSubstr("error: Tanh \"b\""), HasSubstr("[backends-differ]")));
}

TEST(Check, OnlyWarnsOfNodesThatWaitForAnInputsRank) {
  const Model model = onnx_model("(float[] x) => (y) { y = Transpose(x) }");
  EXPECT_EQ(run(model, {ramp({2, 3})})[0].tensor().extents(), (Ints{3, 2}));
  EXPECT_THAT(found_in(model, {}),
              AllOf(HasSubstr("warning: the input \"x\" has no declared shape"), Not(HasSubstr("error"))));
}

TEST(Check, GivesOneLeastSizeForAStackOfWindows) {
  EXPECT_EQ(findings(onnx_model("(float[N,1,L] x) => (y) { a = MaxPool<kernel_shape = [2], strides = [2]>(x) y = "
                                "MaxPool<kernel_shape = [3]>(a) }")),
            "note: MaxPool \"y\": L must be at least 6 [constraint]");
}

TEST(Check, NamesCyclesUndefinedValuesAndEveryUnsupportedOp) {
  EXPECT_THAT(error_of([] { onnx_model("(float[1] x) => (a) { a = Add(x, b) b = Neg(a) }"); }),
              HasSubstr("need each other in a cycle"));
  EXPECT_THAT(findings(onnx_model("(float[1] x) => (y) { y = Add(x, ghost) }")),
              HasSubstr("Add \"y\": nothing defines \"ghost\""));
  EXPECT_EQ(findings(onnx_model("(float[1] x) => (y) { a = Odd(x) b = Odd(a) y = Rare(b) }")),
            "error: Odd \"a\": the op Odd is not supported, and 2 nodes use it [unsupported-op]\n"
            "error: Rare \"y\": the op Rare is not supported [unsupported-op]");
}

}  // namespace
}  // namespace nncv::test
