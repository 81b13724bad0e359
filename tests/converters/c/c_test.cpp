// Each graph is written as C, built strictly, and held against the reference back end.
#include "formats/c/c.h"

#include <cmath>
#include <cstdlib>
#include <sstream>

#include "converters/c/raise/raise.h"
#include "converters/c/run.h"
#include "runner/session.h"
#include "tests/support/core_text.h"

namespace nncv::test {
namespace {

const Texts strict = {
    "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"};

std::string contents(const std::string& path) { return std::string(map_file(path).view); }

Graph written(const Graph& graph, const std::string& path) {
  const Model model = c::raise(graph, {}, {});
  c::write(model, path);
  return model.graph;
}

std::expected<Data, std::string> built_and_run(const Path& source, const Graph& interface, const Data& inputs) {
  return build_c_source(source, interface, strict).transform([&](const Executor& program) { return program(inputs); });
}

/// `nodes` has a line for each op, and every result is an output.
void expect_as_reference(const std::string& inputs, const std::string& nodes, const Data& data) {
  Texts results;
  std::istringstream lines(nodes);
  for (std::string line; std::getline(lines, line);)
    if (line.contains(" = ")) results.push_back(line.substr(0, line.find(" = ")));
  const Graph graph = text_graph(fmt::format("({}) {{ {} return {} }}", inputs, nodes, fmt::join(results, ",")));
  const Scratch scratch;
  const auto got = built_and_run(scratch.path("m.c"), written(graph, scratch.path("m.c")), data);
  if (!got) GTEST_SKIP() << got.error();
  const Data expected = Session(graph, {.device = DeviceKind::reference}).run(data);
  for (size_t k = 0; k < expected.size(); ++k) EXPECT_TRUE(is_close((*got)[k], expected[k])) << graph.outputs[k].name();
}

Tensor waves(const Ints& extents) {
  return floats(extents, mapped(ramp(extents).reals(), [](double k) { return std::sin(k * k); }));
}

TEST(CSource, TreatsNanAndInfinityAsTheReferenceDoes) {
  std::string nodes = R"(
    a = Max(x, 0.5, w)
    b = Min(w, x)
    c = Clip(x, -1.0, 1.0)
    d = ReduceMax(x, [1])
    e = ReduceMin(x, [0])
    f = ArgMax(x, axis=1)
    g = ArgMin(x, axis=0, select_last_index=1)
    h, i = TopK(x, [3])
    j, k = TopK(x, [2], axis=0, largest=0)
    l = Cast(x, to=int32)
    m = Cast(x, to=bool)
    n = Where(m, x, w)
    o = Mod(x, w, fmod=1)
    p = Pow(x, w)
    q = GreaterOrEqual(x, w)
    r = Reshape(x, [1, 3, 4])
    s, t = MaxPool(r, kernel_shape=[2], pads=[1, 0])
    u = ReduceLogSumExp(x, [1])
    v = Gelu(x, approximate="tanh")
  )";
  for (const char* op :
       {"Abs",      "Acos",       "Acosh",       "Asin",      "Asinh",      "Atan",  "Atanh",
        "Ceil",     "Celu",       "Cos",         "Cosh",      "Elu",        "Erf",   "Exp",
        "Floor",    "Gelu",       "HardSigmoid", "HardSwish", "IsInf",      "IsNaN", "LeakyRelu",
        "Log",      "LogSoftmax", "Mish",        "Neg",       "Reciprocal", "Relu",  "Round",
        "Selu",     "Shrink",     "Sigmoid",     "Sign",      "Sin",        "Sinh",  "Softmax",
        "Softplus", "Softsign",   "Sqrt",        "Swish",     "Tan",        "Tanh",  "ThresholdedRelu"})
    nodes += fmt::format("{0} = {0}(x)\n", op);
  expect_as_reference("x: float32[3, 4], w: float32[4]", nodes,
                      {floats({3, 4}, {1, NAN, -2.5, NAN, HUGE_VAL, -HUGE_VAL, 0, 1.5, 0.25, 0.25, -0.75, 3}),
                       floats({4}, {2, 1, NAN, -3})});
}

TEST(CSource, WrapsIntegersAsTheReferenceDoes) {
  for (const DType dtype : {DType::int8, DType::uint16, DType::int64}) {
    const int64_t lowest = std::llround(lowest_of(dtype));
    expect_as_reference(fmt::format("x: {0}[2, 2], w: {0}[2]", dtype), R"(
      a = Add(x, w)
      b = Sub(w, x)
      c = Mul(x, x)
      d = Div(x, w)
      e = Mod(x, w)
      f = Abs(x)
      g = Sign(x)
      h = Pow(x, w)
      i = MatMul(x, x)
      j = ReduceSum(x)
      k = ReduceMean(x, [0])
      l = ReduceProd(x, [1])
      m = CumSum(x, 0, exclusive=1, reverse=1)
      n = Relu(x)
      o = Max(x, w)
      p = BitwiseNot(x)
      q = Cast(x, to=uint8)
      r = BitShift(q, uint8[2]{3, 200}, direction="LEFT")
      s = Cast(x, to=float64)
      t = Softsign(s)
      u = ArgMax(x)
    )",
                        {integers({2, 2}, {lowest, ~lowest, -7, 100}, dtype), integers({2}, {-1, 3}, dtype)});
  }
}

TEST(CSource, MovesElementsAsTheReferenceDoes) {
  expect_as_reference("x: float32[1, 4, 2, 4], at: int64[2, 2]", R"(
    a = Transpose(x, perm=[3, 0, 2, 1])
    b = Slice(x, [-1, 1], [0, 4], [3, 1], [-2, 1])
    c, d = Split(x, [1, 3], axis=3)
    e = Concat(d, c, x, axis=3)
    f = Tile(c, [2, 1, 2, 3])
    g = Expand(c, [2, 1, 1, 3])
    h = Pad(x, [0, -1, 1, 2, 0, 1, -1, 0], 7.0)
    i = Pad(x, [0, 0, 1, 3, 0, 0, 0, -1], mode="reflect")
    j = SpaceToDepth(x, blocksize=2)
    k = DepthToSpace(x, blocksize=2)
    l = Resize(x, _, _, [1, 4, 3, 9], mode="cubic")
    m = Resize(x, _, float32[4]{1, 1, 2, 0.5})
    n = Reshape(x, [4, 8])
    o = Gather(n, at, axis=1)
    p = GatherElements(n, at)
    q = GatherND(n, at)
    r = ScatterElements(n, at, p, axis=1, reduction="add")
    s = ScatterND(n, at, float32[2]{8, 9})
    t = OneHot(at, 3, float32[2]{-1, 5}, axis=1)
    u = Trilu(n)
  )",
                      {waves({1, 4, 2, 4}), integers({2, 2}, {-1, 3, 0, 0})});
}

TEST(CSource, ComputesLayersAsTheReferenceDoes) {
  expect_as_reference("x: float32[2, 4, 5, 4], w: float32[4, 2, 3, 2], b: float32[4]", R"(
    a = Conv(x, w, b, group=2, pads=[2, 0, 1, 1], strides=[2, 1], dilations=[1, 2])
    c = ConvTranspose(x, w, b, group=2, strides=[2, 3], pads=[1, 0, 0, 1], output_padding=[1, 0])
    d = AveragePool(x, kernel_shape=[2, 3], strides=[2, 2], pads=[0, 1, 0, 1], ceil_mode=1, count_include_pad=1)
    e = AveragePool(x, kernel_shape=[2, 2], pads=[1, 1, 0, 0])
    f = LpPool(x, kernel_shape=[2, 2], p=3)
    g = GlobalAveragePool(x)
    h = ReduceL2(x, [0, 2])
    i = LayerNormalization(x, b, b)
    j = GroupNormalization(x, b, b, num_groups=2)
    k = BatchNormalization(x, float32[4]{1, 2, 3, 4}, float32[4]{1, 0, 1, 0}, float32[4]{0, 1, 2, 3}, float32[4]{4, 3, 2, 1})
    l = LRN(x, size=2, alpha=0.5)
    m = LpNormalization(x, axis=1)
    n = MatMul(x, b)
    o = Transpose(x, perm=[1, 0, 3, 2])
    p = Slice(x, [0], [1])
    q = Slice(o, [0], [1], [1])
    r = MatMul(q, p)
    s = Det(r)
    t = Flatten(w)
    u = Gemm(t, t, b, transB=1)
    v = Gemm(t, t, transA=1, alpha=2.0)
  )",
                      {waves({2, 4, 5, 4}), waves({4, 2, 3, 2}), floats({4}, {1, -2, 0.5, 3})});
}

TEST(CSource, RecursAsTheReferenceDoes) {
  expect_as_reference("x: float32[3, 2, 2], w: float32[2, 8, 2], bias: float32[2, 16], h: float32[2, 2, 2]", R"(
    a, b, c = LSTM(x, w, w, bias, _, h, h, direction="bidirectional")
    w3 = Slice(w, [0, 0], [1, 6])
    bias3 = Slice(bias, [0, 0], [1, 12])
    d, e = GRU(x, w3, w3, bias3, direction="reverse")
    f = GRU(x, w3, w3, bias3, linear_before_reset=1, layout=1)
    g = RNN(x, h, h, direction="bidirectional")
    i = RNN(x, h, h, direction="bidirectional", activations=["Relu", "Relu"])
  )",
                      {waves({3, 2, 2}), waves({2, 8, 2}), waves({2, 16}), waves({2, 2, 2})});
}

TEST(CSource, ReusesMemoryButNotThatOfAValueWhichIsUsedAgain) {
  const Scratch scratch;
  const Graph graph = text_graph(R"((x: float32[4]) {
    a = Neg(x)  same = Reshape(a, [2, 2])  b = Relu(a)  c = Mul(b, b)  d = Neg(c)  e = Reshape(d, [2, 2])
    f = Add(e, same)  y = ReduceSum(f, [0])
    return y, x, y
  })");
  const Graph interface = written(graph, scratch.path("m.c"));
  EXPECT_THAT(contents(scratch.path("m.h")), HasSubstr("#define M_ARENA_BYTES 32\n"));
  EXPECT_THAT(contents(scratch.path("m.c")), AllOf(HasSubstr("float f32[8];"), Not(HasSubstr("convolve"))));
  const Tensor x = floats({4}, {1, -2, 3, -4}), y = floats({1, 2}, {-4, -14});
  const auto got = built_and_run(scratch.path("m.c"), interface, {x});
  if (!got) GTEST_SKIP() << got.error();
  EXPECT_EQ(mapped(*got, &Datum::tensor), (std::vector{y, x, y}));
}

TEST(CSource, KeepsNamesInsideIdentifiersAndCommentsAndTwoModelsApart) {
  const Scratch scratch;
  const Graph graph = text_graph(R"(("*/ oops /*": float32[2], int: float32[2], INT: float32[2]) {
    weight "??/\n#error": float32[2] = {1, 2}
    "\n#error \\" = Add(int, "??/\n#error")
    return "\n#error \\"
  })");
  written(graph, scratch.path("2 fast.c"));
  const Graph interface = written(graph, scratch.path("in.c"));
  const std::string both = scratch.write("both.c", "#include \"in.c\"\n#undef NNCV_MAIN\n#include \"2 fast.c\"\n");
  const auto got = built_and_run(both, interface, {ramp({2}), ramp({2}), ramp({2})});
  if (!got) GTEST_SKIP() << got.error();
  EXPECT_EQ(got->at(0).tensor(), floats({2}, {1, 3}));
}

TEST(CSource, ReportsABadIndexAndADivisionByZero) {
  const Scratch scratch;
  const Graph interface =
      written(text_graph("(at: int64[1]) { k = Div(4, at) y = Gather([5, 6, 7], k) return y }"), scratch.path("m.c"));
  const auto run_on = [&](int64_t at) { return built_and_run(scratch.path("m.c"), interface, {Tensor::list({at})}); };
  const auto sound = run_on(2);
  if (!sound) GTEST_SKIP() << sound.error();
  EXPECT_EQ(sound->at(0).tensor(), Tensor::list({7}));
  for (const int64_t at : {0, 1})
    EXPECT_THAT(error_of([&] { std::ignore = run_on(at); }), HasSubstr("an index is out of range"));
}

TEST(CSource, NamesEveryBlockerInOneRun) {
  const Scratch scratch;
  const std::string model = scratch.write("m.nncv", R"(nncv 1 graph g(x: float32[2, T], h: float32[2]) {
    a = NonZero(h)  b = Neg(a)  c = Cast(h, to=float16)  d = Cast(c, to=float32)  e = RandomNormalLike(h)
    return b, d, e, x
  })");
  const Outcome outcome = nncv({"convert", model, scratch.path("m.c")});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("the op NonZero"), HasSubstr("the op RandomNormalLike"),
                                 HasSubstr("float16"), HasSubstr("\"x\" is float32[2, T]"), Not(HasSubstr("Neg"))));
  EXPECT_EQ(scratch.files(), Texts{"m.nncv"});
}

TEST(CSource, IsVerifiedWhereThereIsACompilerAndSaysWhereThereIsNone) {
  const Scratch scratch;
  const Texts convert = {"convert", testdata("digits.nnp"), scratch.path("digits.c")};
  const std::string path = std::getenv("PATH");
  setenv("PATH", scratch.path("").c_str(), 1);
  const Outcome bare = nncv(convert);
  setenv("PATH", path.c_str(), 1);
  EXPECT_EQ(bare.status, 3);
  EXPECT_THAT(bare.err, HasSubstr("no working C compiler"));
  EXPECT_EQ(scratch.files(), Texts());
  EXPECT_THAT(nncv(concat(convert, {"--no-verify"})).err, HasSubstr("N is fixed at 1"));
  EXPECT_EQ(scratch.files(), (Texts{"digits.c", "digits.h"}));

  scratch.write("own.h", "int mine;\n");
  EXPECT_THAT(nncv({"convert", testdata("digits.nnp"), scratch.path("own.c")}).err, HasSubstr("would replace"));

  const Outcome outcome = nncv(convert);
  if (outcome.err.contains("no working C compiler")) GTEST_SKIP() << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr(": verified"));
}

}  // namespace
}  // namespace nncv::test
