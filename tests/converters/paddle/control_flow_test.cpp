#include "converters/interface.h"
#include "converters/lower.h"
#include "converters/model_files.h"
#include "tests/formats/paddle/programs.h"

namespace nncv::test {
namespace {

PaddleOp scale(const std::string& from, const std::string& to, double factor) {
  return {"scale", "X=" + from, "Out=" + to, {{"scale", factor}}};
}

PaddleOp block_under(const std::string& condition, int64_t block) {
  return {"conditional_block", "Cond=" + condition, "", {{"sub_block", block}, {"is_scalar_condition", true}}};
}

Tensor truth(bool value) { return integers({1}, {value ? 1 : 0}, DType::boolean); }

TEST(PaddleControlFlow, TwoBlocksAndASelectionAreOneIf) {
  const Model model = PaddleProgram{
      {{"x", Ints{-1}}, {"c", Ints{1}, DType::boolean}},
      {{block_under("c", 1),
        {"logical_not", "X=c", "Out=n"},
        block_under("n", 2),
        {"cast", "X=c", "Out=m", {{"out_dtype", 2}}},
        {"select_input", "Mask=m X=f,t", "Out=y"}},
       {scale("x", "t", 2)},
       {scale("x", "f",
              -1)}}}.model();
  EXPECT_EQ(output_type(model), "float32[N]");
  EXPECT_EQ(std::ranges::count(lower_whole(model).nodes, "If", &Node::op), 1);
  EXPECT_TRUE(is_close(run(model, {ramp({2}), truth(true)})[0], floats({2}, {0, 2})));
  EXPECT_TRUE(is_close(run(model, {ramp({2}), truth(false)})[0], floats({2}, {0, -1})));
}

TEST(PaddleControlFlow, ABlockThatIsPassedByLeavesItsVariables) {
  const Model model = PaddleProgram{{{"x", Ints{2}}, {"c", Ints{1}, DType::boolean}},
                                    {{scale("x", "y", 3), block_under("c", 1)}, {scale("y", "y", 2)}}}
                          .model();
  EXPECT_TRUE(is_close(run(model, {ramp({2}), truth(true)})[0], floats({2}, {0, 6})));
  EXPECT_TRUE(is_close(run(model, {ramp({2}), truth(false)})[0], floats({2}, {0, 3})));
}

TEST(PaddleControlFlow, AnInputThatIsLengthenedLosesItsDeclaredLength) {
  const Model model =
      PaddleProgram{
          {{"x", Ints{1, 2}}},
          {{{"concat", "X=x,x", "Out=longer", {{"axis", 1}}}, {"assign", "X=longer", "Out=x"}, scale("x", "y", 1)}}}
          .model();
  EXPECT_TRUE(is_close(run(model, {floats({1, 1}, {3})})[0], floats({1, 2}, {3, 3})));
}

TEST(PaddleControlFlow, ALoopCarriesWhatItOverwritesAndFillsAnArray) {
  const PaddleOp test = {"less_than", "X=v Y=limit", "Out=c"};
  const Model model = PaddleProgram{
      {{"x", Ints{1}}, {"limit", Ints{1}}},
      {{scale("x", "v", 1),
        test,
        {"while", "Condition=c", "", {{"sub_block", 1}}},
        {"tensor_array_to_tensor", "X=list", "Out=y"}},
       {{"lod_array_length", "X=list", "Out=i"}, {"write_to_array", "X=v I=i", "Out=list"}, scale("v", "v", 2), test}},
      {"y", "v"},
      {},
      {{"list", std::nullopt},
       {"v", Ints{1}}}}.model();
  const Data results = run(model, {floats({1}, {1}), floats({1}, {5})});
  EXPECT_TRUE(is_close(results[0], floats({3}, {1, 2, 4})));
  EXPECT_TRUE(is_close(results[1], floats({1}, {8})));
}

Model pir_model(const Texts& ops) { return read_model(Scratch().write("model.json", pir_file(ops))); }

TEST(PaddleControlFlow, APirLoopSeesOuterValuesAndChangesThemInPlace) {
  const std::string body = pir_region(
      {-1}, {pir_op("1.add", {-1, -1}, {10}), pir_op("1.add_", {3, 10}, {11}), pir_op("1.less_than", {10, 2}, {12}),
             pir_op("1.any", {12}, {13}), pir_op("2.yield", {13, 10}, {})});
  Model model = pir_model({pir_input(1, "x"), pir_input(2, "limit"), pir_op("1.subtract", {1, 1}, {3}),
                           pir_op("1.less_than", {1, 2}, {4}), pir_op("1.any", {4}, {5}),
                           pir_op("1.while", {5, 1}, {6}, {}, {body}), pir_output(3, 7)});
  const Data inputs = {floats({2}, {1, 2}), floats({2}, {3, 3})};
  EXPECT_TRUE(is_close(run(model, inputs)[0], floats({2}, {6, 12})));
  select_outputs(model, {"y"});
  EXPECT_TRUE(is_close(run(model, inputs)[0], floats({2}, {6, 12})));
}

TEST(PaddleControlFlow, AnUnknownPirOpThatGivesAListIsTheOnlyFault) {
  const Model model =
      pir_model({pir_input(1, "x"), pir_op("3.mine", {1}, {2}), pir_op("0.split", {2}, {3, 4}), pir_output(4, 5)});
  EXPECT_THAT(findings(model), AllOf(HasSubstr("mine is not supported"), Not(HasSubstr("undefined-value"))));
}

TEST(PaddleControlFlow, PirListsBecomeSlotsAndItsHalvesRoundToEven) {
  const Model model = pir_model({pir_input(1, "x"), pir_op("1.round", {1}, {2}), pir_op("0.combine", {1, 2}, {3}),
                                 pir_op("1.add_n", {3}, {4}), pir_output(4, 5)});
  EXPECT_TRUE(is_close(run(model, {floats({2}, {0.5, 1.5})})[0], floats({2}, {0.5, 3.5})));
}

}  // namespace
}  // namespace nncv::test
