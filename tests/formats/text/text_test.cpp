#include "formats/text/text.h"

#include <cmath>
#include <complex>
#include <iterator>
#include <sstream>

#include "converters/model_files.h"
#include "formats/text/constants.h"
#include "formats/text/listing.h"
#include "graph/ops/op.h"
#include "tests/support/core_text.h"

namespace nncv::test {
namespace {

std::string contents(const std::string& path) { return std::string(map_file(path).view); }

Model written_and_read(const Graph& graph) {
  const Scratch scratch;
  write_model({"nncv", graph}, scratch.path("m.nncv"));
  return read_model(scratch.path("m.nncv"));
}

void expect_version_1_values(const Model& model) {
  const Datum::Map table{Tensor::of<std::string>(DType::string, {1}, {"a"}), floats({1}, {5})};
  const Data got = run(model, {floats({1, 2}, {2, 0}), Tensor::scalar(DType::boolean, 1),
                               Datum::Sequence{Tensor::list({1}), Tensor::list({})}, Datum(), table});
  const float nan = NAN;
  const std::vector<Tensor> expected = {
      floats({5}, {0, 2, 4, 6, 8}),
      floats({1, 2}, {2, 0}),
      integers({18}, concat(iota(-8, 8), {0, 1}), DType::int8),
      Tensor::of<double>(DType::float64, {2}, {-0.1, 2}),
      floats({1, 1}, {4}),
      integers({}, {3}),
      integers({}, {2}),
      Tensor::scalar(DType::boolean, 0),
      floats({1, 2}, {0, 5}),
      Tensor::of<uint64_t>(DType::uint64, {2}, {UINT64_MAX, UINT64_MAX}),
      Tensor::of<std::complex<double>>(DType::complex64, {1}, {{-3, 2}}),
      floats({1, 1, 1, 1}, {4}),
      floats({9}, {0, -0.0, 0x1p-149, 0x1.fffffep127, -HUGE_VAL, HUGE_VAL, nan, -nan, 0.1}),
      Tensor::of<std::string>(DType::string, {2}, {"größe", std::string("\0\xff", 2)}),
  };
  EXPECT_EQ(mapped(got, &Datum::tensor), expected);
  EXPECT_EQ(model.metadata.at(1), (std::pair<std::string, std::string>("a \"quoted\" key", "two\nlines")));
  EXPECT_EQ(model.aliases.at("data"), "x");
  EXPECT_EQ(model.symbol_spellings.at("batch_size"), "batch.size");
  EXPECT_EQ(mapped(first(model.graph.outputs, 2), [](const Value& value) { return value.type().text(); }),
            (Texts{"float32[(batch_size+1)//2+4*batch_size]", "float32[min(batch_size, 2), 2]"}));
}

TEST(Text, OpensVersion1Whole) { expect_version_1_values(read_model(testdata("version-1.nncv"))); }

// A file leaves defaults out, so they are as much a promise as the names are.
TEST(Text, KeepsTheOpsAttributesAndDefaultsOfVersion1) {
  std::istringstream promised(contents(testdata("version-1-ops.txt")));
  Texts listed;
  for (std::string line; std::getline(promised, line);) {
    std::istringstream rest(line);
    const Texts words{std::istream_iterator<std::string>(rest), {}};
    listed.push_back(words[0]);
    const Op* op = find_op(words[0]);
    ASSERT_NE(op, nullptr) << words[0];
    const Texts present = mapped(op->attributes, [](const Attribute& attribute) {
      return attribute.name + (attribute.is_set() ? "=" + text::attribute_text(attribute.content) : "");
    });
    EXPECT_THAT(drop(words, 1), testing::IsSubsetOf(present)) << words[0];
  }
  EXPECT_THAT(listed, testing::UnorderedElementsAreArray(core_op_names())) << "a new op needs a line in that file";
}

TEST(Text, WritesTheSameBytesAgainAndDumpsThem) {
  const Scratch scratch;
  ASSERT_EQ(nncv({"convert", testdata("digits.nnp"), scratch.path("a.nncv")}).status, 0);
  ASSERT_EQ(nncv({"convert", scratch.path("a.nncv"), scratch.path("b.nncv")}).status, 0);
  EXPECT_EQ(contents(scratch.path("a.nncv")), contents(scratch.path("b.nncv")));
  EXPECT_EQ(contents(scratch.path("a.safetensors")), contents(scratch.path("b.safetensors")));
  EXPECT_EQ(contents(scratch.path("a.nncv")), nncv({"dump", testdata("digits.nnp"), "--core"}).out);
  EXPECT_EQ(
      nncv({"run", scratch.path("b.nncv"), "-i", testdata("digits-in.npz"), "--expect", testdata("digits-out.npz")})
          .status,
      0);

  ASSERT_EQ(nncv({"convert", testdata("version-1.nncv"), scratch.path("c.nncv")}).status, 0);
  expect_version_1_values(read_model(scratch.path("c.nncv")));
}

TEST(Text, ReadsAFileWithAByteOrderMarkAndCarriageReturns) {
  const Scratch scratch;
  std::string saved = "\xef\xbb\xbf# edited\r\n";
  for (const char letter : contents(testdata("version-1.nncv")))
    saved += letter == '\n' ? "\r\n" : std::string(1, letter);
  expect_version_1_values(read_model(scratch.write("m.nncv", saved), {.params = testdata("version-1.safetensors")}));
}

TEST(Text, KeepsEveryBitOfEveryType) {
  Graph graph;
  for (int64_t number = 1; number <= static_cast<int64_t>(DType::int2); ++number) {
    const DType dtype = dtype_numbered(number);
    if (dtype == DType::string) continue;
    for (const int64_t count : {0, 4, 40}) {
      const Tensor extremes = Tensor::of<double>(dtype, {4}, {-0.0, 0.1, highest_of(DType::float32), -HUGE_VAL});
      Tensor ones(dtype, {count});
      if (bits_of(dtype) >= 8 && dtype != DType::boolean)
        std::ranges::fill_n(ones.mutable_data<char>(), ones.byte_count(), '\xff');
      graph.outputs.push_back(Value::weight("", ones));
      graph.outputs.push_back(Value::weight("", extremes.reshaped({4, 1}).broadcast({4, count / 4})));
    }
  }
  const auto tensor = [](const Value& value) { return *value.known(); };
  EXPECT_EQ(mapped(written_and_read(graph).graph.outputs, tensor), mapped(graph.outputs, tensor));
}

TEST(Text, KeepsAnyName) {
  const Texts names = {"12",   "a b", "weight", "return", "nan", "_",  "float32",      "#",   "a\"\\\n\r\t",
                       "\xff", "猫",  "\u00a0", "\u202e", "x=1", "-1", "__metadata__", "seq", std::string("a\0b", 3)};
  Graph graph;
  for (const std::string& name : names) graph.outputs.push_back(Value::weight(name, ramp({20})));
  const Model model = written_and_read(graph);
  EXPECT_EQ(mapped(model.graph.outputs, &Value::name), names);
  EXPECT_THAT(listing(graph, &Value::type), AllOf(HasSubstr("\"猫\""), Not(HasSubstr("\u202e"))));
}

TEST(Text, GivesTheLineAndColumnOfAFault) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"y = Neg(x", R"x(line 4, column 1: "," or ")" is expected, not "return")x"},
      {"\"größe\" = Neg(z)", R"(line 3, column 15: nothing above defines "z" [undefined-value])"},
      {"x = Neg(x)", R"(line 3, column 1: "x" is defined twice [redefined-value])"},
      {"y: float[2] = Neg(x)", R"(column 4: an element type such as float32 is expected, not "float")"},
      {"y: float32[2//0] = Neg(x)", "column 12: the size 2 is divided by 0"},
      {"y: float32[-1] = Neg(x)", "column 12: a size cannot be negative"},
      {"y: float32[" + std::string(100'000, '(') + "] = Neg(x)", "more than 1000 characters"},
      {"y = Add(x, int8[1]{128})", "column 20: 128 is no int8"},
      {"y = Add(x, 1e99)", "column 12: 1e99 is no float32"},
      {"y = Add(x, float32[9999999999, 9999999999]{1})", "values, not 1"},
      {"y = Add(x, float32[N]{1})", "a constant is a tensor of a fixed shape"},
      {"y = Elu(x, alpha=1.0, alpha=2.0)", R"(column 23: the attribute "alpha" is given twice)"},
      {"y = Pad(x, mode=edge)", "column 17: a number, a text in quotes"},
      {R"(y = Pad(x, mode="a\q"))", "column 19: the escapes are"},
      {R"(y = Pad(x, mode="a))", "column 17: this quote is not closed"},
      {"y = If(x) block a() { z = Neg(x) return z } y2 = Neg(z)", R"(nothing above defines "z")"},
      {fmt::format("{}", fmt::join(Texts(5000, "y = If(x) block a() {"), " ")), "nested more than 100 deep"},
  };
  for (const auto& [line, message] : faults)
    EXPECT_THAT(error_of([&] { text_model("(x: float32[2]) {\n\n" + line + "\nreturn y }"); }), HasSubstr(message));
}

TEST(Text, RefusesEveryFileThatIsCutOff) {
  const std::string whole = contents(testdata("version-1.nncv"));
  for (size_t size = 0; size + 2 < whole.size(); size += 3)
    EXPECT_THAT(error_of([&] { text::read(Bytes::owning(whole.substr(0, size)), "", {}); }), HasSubstr("line "))
        << size;
}

TEST(Text, Version2GivesAnInputADefault) {
  const Scratch scratch;
  const std::string model = scratch.write("m.nncv", R"(nncv 2
optional gain: float32[K]

graph main(x: float32[2]) {
  weight gain: float32[1] = {2}
  y = Mul(x, gain)
  return y
})");
  EXPECT_THAT(nncv({"run", model, "-i", "1,2", "-o", "-"}).out, HasSubstr("2\n4\n"));
  EXPECT_THAT(nncv({"run", model, "-i", "1,2", "-i", "gain=3,5", "-o", "-"}).out, HasSubstr("3\n10\n"));
}

TEST(Text, RefusesANewerVersionAndAnotherFormatsOps) {
  const Scratch scratch;
  const Outcome newer = nncv({"info", scratch.write("newer.nncv", "nncv 3\nsomething new")});
  EXPECT_EQ(newer.status, 3);
  EXPECT_THAT(newer.err, HasSubstr("version 3, and this nncv reads up to 2"));
  EXPECT_THAT(nncv({"info", scratch.write("listing.nncv", nncv({"dump", testdata("digits.onnx")}).out)}).err,
              HasSubstr("has the ops of onnx, and is only for reading"));
}

TEST(Text, ShowsShapesWithoutWeightsAndNamesWrongOnes) {
  const Scratch scratch;
  const std::string model = scratch.write(
      "m.nncv", "nncv 1 graph g(x: float32[?, 2]) { weight layer/w: float32[2, 8] y = MatMul(x, layer/w) return y }");
  EXPECT_THAT(nncv({"dump", model, "--core"}).out,
              HasSubstr("(x: float32[N, 2]) {\n  weight layer/w: float32[2, 8]\n  y: float32[N, 8] = "));
  EXPECT_THAT(nncv({"run", model, "--random"}).err, AllOf(HasSubstr("m.safetensors"), HasSubstr("[missing-weights]")));
  EXPECT_THAT(nncv({"run", model, "--random", "--params", testdata("version-1.safetensors")}).err,
              AllOf(HasSubstr("float32[2, 9]"), HasSubstr("[wrong-weights]")));
}

TEST(Text, LeavesACheckpointOfTheSameNameAlone) {
  const Scratch scratch;
  const std::string checkpoint = scratch.write("m.safetensors", contents(testdata("version-1.safetensors")));
  EXPECT_THAT(nncv({"convert", testdata("digits.onnx"), scratch.path("m.nncv")}).err, HasSubstr("would replace"));
  EXPECT_EQ(contents(checkpoint), contents(testdata("version-1.safetensors")));
  for (const char* model : {"digits.onnx", "digits.nnp"})
    EXPECT_EQ(nncv({"convert", testdata(model), scratch.path("own.nncv")}).status, 0);
}

TEST(Dot, MakesOneBoxOfARunAndKeepsNamesText) {
  const Scratch scratch;
  const std::string model = scratch.write("m.nncv", R"(nncv 1 graph g("<b>&\\N": float32[2]) {
    a = Neg("<b>&\\N")  b = Relu(a)  k = Abs(2.0)  c = Mul(b, k)  y = Add(b, c)
    return y
  })");
  const std::string dot = nncv({"dump", model, "--style", "dot"}).out;
  EXPECT_THAT(dot, testing::ContainsRegex("n1 [^\n]*Neg[^\n]*Relu"));
  EXPECT_THAT(dot, HasSubstr("  n0 -> n1\n  n1 -> n2\n  n1 -> n3\n  n2 -> n3\n  n3 -> n4\n}"));
  EXPECT_THAT(dot, AllOf(HasSubstr("&#60;b&#62;&#38;\\\\\\\\N"), Not(HasSubstr("Abs"))));
}

TEST(Info, ShowsWhereParametersAndMultiplyAddsGo) {
  // The convolution has 16*9+16 parameters and 16*9*36 multiply-adds, and the dense layer 144*10+10 and 144*10.
  const std::string text = nncv({"info", testdata("digits.nnp")}).out;
  EXPECT_THAT(text, testing::ContainsRegex("1 Convolution +160 +10% +5.18k +78%"));
  EXPECT_THAT(text, testing::ContainsRegex("heaviest layers:.* at N=1\n  Affine [^ ]+ +1.45k +90% +1.44k +22%"));
  EXPECT_THAT(nncv({"info", testdata("digits.nnp"), "--json"}).out, HasSubstr("\"5184*N\""));
}

}  // namespace
}  // namespace nncv::test
