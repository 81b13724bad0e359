// Where Paddle's ops differ from the core ops that they resemble.
#include "converters/lower.h"
#include "tests/formats/paddle/programs.h"

namespace nncv::test {
namespace {

struct Case {
  PaddleOp op;
  /// They are called a, b and c.
  std::vector<Tensor> inputs;
  Tensor expected;
};

Tensor row(const Reals& values) { return floats({1, 1, 1, std::ssize(values)}, values); }

PaddleOp pool(const char* kind, int64_t kernel, const Attributes& more) {
  return {"pool2d", "X=a", "Out=y", concat({{"pooling_type", kind}, {"ksize", Ints{1, kernel}}}, more)};
}

PaddleOp interpolation(const char* type, const char* method, const Attributes& more) {
  return {type, "X=a", "Out=y", concat({{"interp_method", method}, {"align_corners", false}}, more)};
}

PaddleOp backwards(int64_t end) {
  return {"strided_slice", "Input=a", "Out=y", {{"axes", 0}, {"starts", 2}, {"ends", end}, {"strides", -1}}};
}

PaddleOp suppression(bool normalized) {
  return {"multiclass_nms3",
          "BBoxes=a Scores=b",
          "Out=y",
          {{"background_label", -1},
           {"keep_top_k", 5},
           {"nms_top_k", 5},
           {"score_threshold", 0.1},
           {"nms_threshold", 0.4},
           {"normalized", normalized}}};
}

void expect_results(const std::vector<Case>& cases) {
  for (const auto& [op, inputs, expected] : cases) {
    for (const bool is_free : {false, true}) {
      SCOPED_TRACE(fmt::format("{} giving {}, with {} sizes", op.type, expected.reals(), is_free ? "free" : "fixed"));
      PaddleProgram program{{}, {{op}}};
      for (const Tensor& input : inputs) {
        const Ints dims = is_free ? Ints(input.rank(), -1) : input.extents();
        const bool is_main = program.feeds.empty();
        program.feeds.emplace_back(std::string(1, 'a' + program.feeds.size()), is_main ? dims : input.extents(),
                                   input.dtype());
      }
      EXPECT_TRUE(is_close(run(program.model(), {inputs.begin(), inputs.end()})[0], expected));
    }
  }
}

TEST(PaddleOps, Arithmetic) {
  expect_results({
      {{"elementwise_add", "X=a Y=b", "Out=y", {{"axis", 0}}},
       {ramp({2, 2}), floats({2}, {10, 20})},
       floats({2, 2}, {10, 11, 22, 23})},
      {{"elementwise_floordiv", "X=a Y=b", "Out=y"},
       {integers({2}, {-7, 7}), integers({1}, {2})},
       integers({2}, {-4, 3})},
      {{"elementwise_mod", "X=a Y=b", "Out=y"}, {floats({2}, {-7, 7}), floats({1}, {3})}, floats({2}, {2, 1})},
      {{"round", "X=a", "Out=y"}, {floats({3}, {0.5, -2.5, 1.4})}, floats({3}, {1, -3, 1})},
      {{"dropout", "X=a", "Out=y", {{"dropout_prob", 0.25}}}, {floats({1}, {8})}, floats({1}, {6})},
      {{"scale", "X=a", "Out=y", {{"scale", 2.0}, {"bias", 1.0}, {"bias_after_scale", false}}},
       {ramp({2})},
       floats({2}, {2, 4})},
      {{"quantize_linear", "X=a Scale=b", "Y=y", {{"quant_axis", -1}}},
       {floats({3}, {1, 9, -9}), floats({1}, {4})},
       floats({3}, {32, 127, -128})},
      {{"inverse", "Input=a", "Output=y"}, {floats({2, 2}, {0, 2, 4, 0})}, floats({2, 2}, {0, 0.25, 0.5, 0})},
  });
}

TEST(PaddleOps, Windows) {
  const Attribute by_two{"strides", Ints{1, 2}};
  expect_results({
      {pool("avg", 2, {{"adaptive", true}}), {row({1, 2, 6})}, row({1.5, 4})},
      {pool("max", 3, {{"adaptive", true}}), {row({1, 5, 2, 3})}, row({5, 5, 3})},
      {pool("avg", 2, {by_two, {"ceil_mode", true}}), {row({1, 3, 8})}, row({2, 8})},
      {pool("avg", 2, {by_two, {"exclusive", false}, {"paddings", Ints{0, 0, 0, 1}}}), {row({1, 3, 8})}, row({2, 8})},
      {{"conv2d", "Input=a Filter=b", "Output=y", {{"padding_algorithm", "SAME"}, {"dilations", Ints{1, 2}}}},
       {row({1, 2, 3}), row({1, 10})},
       row({21, 32, 3})},
      {interpolation("bilinear_interp_v2", "bilinear", {{"scale", Reals{1.1, 1.1}}}), {row({0, 4})}, row({0, 4})},
      {interpolation("nearest_interp_v2", "nearest", {{"out_h", 1}, {"out_w", 5}}),
       {row({1, 2})},
       row({1, 1, 1, 2, 2})},
      {interpolation("bilinear_interp_v2", "bilinear", {{"scale", Reals{1, 2}}, {"align_mode", 0}}),
       {row({0, 4})},
       row({0, 1, 3, 4})},
      {interpolation("bilinear_interp_v2", "bilinear", {{"scale", Reals{1, 2}}, {"align_mode", 1}}),
       {row({0, 4})},
       row({0, 2, 4, 4})},
  });
}

TEST(PaddleOps, Layout) {
  expect_results({
      {backwards(-1), {ramp({3})}, floats({3}, {2, 1, 0})},
      {backwards(-9), {ramp({3})}, floats({2}, {2, 1})},
      {{"slice", "Input=a", "Out=y", {{"axes", 0}, {"starts", -1}, {"ends", 0}, {"decrease_axis", 0}}},
       {ramp({2, 2})},
       floats({2}, {2, 3})},
      {{"reshape2", "X=a Shape=b", "Out=y", {{"shape", Ints{-1}}}}, {ramp({4}), integers({2}, {2, -1})}, ramp({2, 2})},
      {{"squeeze2", "X=a", "Out=y", {{"axes", Ints{0, 1}}}}, {ramp({1, 3})}, ramp({3})},
      {{"unsqueeze2", "X=a", "Out=y", {{"axes", Ints{1, 0}}}}, {ramp({2})}, ramp({1, 2, 1})},
      {{"repeat_interleave", "X=a RepeatsTensor=b", "Out=y"},
       {ramp({3}), integers({3}, {1, 0, 2})},
       floats({3}, {0, 2, 2})},
      {{"pad2d", "X=a", "Out=y", {{"paddings", Ints{0, 0, 1, 0}}, {"pad_value", 7.0}}}, {row({1})}, row({7, 1})},
      {{"set_value", "Input=a ValueTensor=b", "Out=y", {{"axes", 0}, {"starts", 0}, {"ends", 9}, {"steps", 2}}},
       {ramp({3}), floats({1}, {7})},
       floats({3}, {7, 1, 7})},
      {{"lookup_table_v2", "Ids=a W=b", "Out=y", {{"padding_idx", 1}}},
       {integers({2}, {2, 1}), ramp({3, 1})},
       floats({2, 1}, {2, 0})},
  });
}

TEST(PaddleOps, DetectionAndDecoding) {
  // The two boxes overlap by a third, or by half if they include their last pixels.
  const std::vector<Tensor> boxes = {floats({1, 2, 4}, {0, 0, 2, 2, 1, 0, 3, 2}), floats({1, 1, 2}, {0.5, 0.75})};
  expect_results({
      {suppression(true), boxes, floats({2, 6}, {0, 0.75, 1, 0, 3, 2, 0, 0.5, 0, 0, 2, 2})},
      {suppression(false), boxes, floats({1, 6}, {0, 0.75, 1, 0, 3, 2})},
      // Each row alone prefers another tag, but a change costs 5.
      {{"crf_decoding", "Emission=a Transition=b", "ViterbiPath=y"},
       {floats({2, 2}, {1, 0, 0, 2}), floats({4, 2}, {0, 0, 0, 0, 0, -5, -5, 0})},
       integers({2, 1}, {1, 1})},
  });
}

// Box k overlaps no other, and has the k-th best score, but the last repeats the first.
TEST(PaddleOps, MatrixNmsComparesBoxesOfDifferentBlocks) {
  constexpr int64_t count = 300;
  Reals boxes, scores;
  for (int64_t k = 0; k < count; ++k) {
    const double left = 2.0 * (k % (count - 1));
    boxes.insert(boxes.end(), {left, 0, left + 1, 1});
    scores.push_back(count - k);
  }
  for (const auto& [top, kept] : {std::pair(-1, 299), std::pair(200, 200), std::pair(5, 5)}) {
    const Attributes settings = {
        {"background_label", -1}, {"keep_top_k", top}, {"nms_top_k", -1}, {"score_threshold", 0.0}};
    const Model model = PaddleProgram{
        {{"a", Ints{1, -1, 4}}, {"b", Ints{1, 1, -1}}},
        {{{"matrix_nms", "BBoxes=a Scores=b", "Index=y",
           settings}}}}.model();
    const Data found = run(model, {floats({1, count, 4}, boxes), floats({1, 1, count}, scores)});
    EXPECT_EQ(found[0].tensor().integers(), iota(0, kept));
  }
}

PaddleOp filled(const std::string& name, const Ints& shape, double value) {
  return {"fill_constant", "", "Out=" + name, {{"shape", shape}, {"value", value}}};
}

TEST(PaddleOps, AQuantizedPairStaysAPair) {
  const Attributes whole = {{"quant_axis", -1}};
  const Model model = PaddleProgram{
      {{"x", Ints{-1}}},
      {{filled("s", {1}, 127),
        {"quantize_linear", "X=x Scale=s", "Y=q", whole},
        {"dequantize_linear", "X=q Scale=s", "Y=y",
         whole}}}}.model();
  EXPECT_THAT(ops_of(lower_whole(model)), HasSubstr("QuantizeLinear DequantizeLinear"));
  EXPECT_TRUE(is_close(run(model, {floats({3}, {2.5, 3.5, -200})})[0], floats({3}, {2, 4, -128})));
}

TEST(PaddleOps, TheScalesOfAProductGoToItsOperands) {
  const Model model = PaddleProgram{{{"x", Ints{1, 2}}},
                                    {{filled("s", {1}, 254),
                                      filled("w", {2, 1}, 3),
                                      {"fake_quantize_range_abs_max", "X=x InScale=s", "Out=q"},
                                      {"mul", "X=q Y=w", "Out=p"},
                                      {"fake_dequantize_max_abs", "X=p Scale=s", "Out=y", {{"max_range", 254.0}}}}}}
                          .model();
  EXPECT_THAT(ops_of(lower_whole(model)), HasSubstr("QuantizeLinear DequantizeLinear"));
  EXPECT_TRUE(is_close(run(model, {floats({1, 2}, {5, -300})})[0], floats({1, 1}, {3 * (3 - 127)})));
}

TEST(PaddleOps, RefusesComplexValuesThatItCannotSplit) {
  const auto findings_after_pairs = [](const PaddleOp& op) {
    const std::vector<PaddleVariable> declared = {{"z", Ints{2}, DType::complex64}, {"y", Ints{2}, DType::complex64}};
    return findings(
        PaddleProgram{{{"x", Ints{2, 2}}}, {{{"as_complex", "X=x", "Out=z"}, op}}, {"y"}, {}, declared}.model());
  };
  EXPECT_THAT(findings_after_pairs({"exp", "X=z", "Out=y"}), AllOf(HasSubstr("exp"), HasSubstr("complex numbers")));
  EXPECT_THAT(findings_after_pairs({"conj", "X=z", "Out=y"}), AllOf(HasSubstr("fetch"), HasSubstr("complex numbers")));
}

std::string findings_of(const std::vector<PaddleOp>& ops) {
  return findings(PaddleProgram{{{"x", Ints{2}}}, {ops}}.model());
}

TEST(PaddleOps, RefusesWhatItDoesNotRead) {
  EXPECT_THAT(findings_of({{"gap", "X=x", "Out=h"}, {"my_op", "X=h", "Out=y"}}),
              AllOf(HasSubstr("gap \"block0/h\""), HasSubstr("my_op is not supported")));
  EXPECT_THAT(findings_of({{"gaussian_random", "", "Out=y", {{"shape", Ints{2}}, {"seed", 7}}}}), HasSubstr("seed"));
  EXPECT_THAT(findings_of({{"relu", "X=x ResidualData=x", "Out=y"}}), HasSubstr("ResidualData is not supported"));
  EXPECT_THAT(findings_of({{"relu", "X=x", "Out=y", {{"fuse_relu", true}}}}), HasSubstr("fuse_relu"));
  EXPECT_EQ(findings_of({{"relu", "X=x", "Out=y", {{"fuse_relu", false}, {"use_cudnn", true}}}}), "");
}

}  // namespace
}  // namespace nncv::test
