#include "passes/blocks/blocks.h"

#include "tests/support/support.h"

namespace nncv::test {
namespace {

TEST(Blocks, ScopesComeFromTheNamesOfNodesAndWeights) {
  const auto scope = [](const std::string& name) {
    return blocks::scope_of(Node{.dialect = "", .op = "", .name = name});
  };
  EXPECT_EQ(scope("/layer1/layer1.0/downsample/downsample.0/Conv"), (Texts{"layer1", "0", "downsample", "0"}));
  EXPECT_EQ(scope("model/stem/Relu;model/stem/BiasAdd"), (Texts{"model", "stem"}));
  EXPECT_EQ(scope("Conv_3"), Texts{});
  EXPECT_EQ(blocks::scope_of_weight("encoder.layer.0.query.bias"), (Texts{"encoder", "layer", "0", "query"}));
  EXPECT_EQ(blocks::scope_of_weight("conv2_expand_weights"), Texts{"conv2_expand"});
  EXPECT_EQ(blocks::scope_of_weight("onnx::MatMul_787"), Texts{});
}

TEST(Blocks, RepeatFromOneNarrowPlaceToTheNextAndWhatTheyShareComesFirst) {
  std::vector<blocks::Step> steps = {{"embed", {}, {}, true}};
  int64_t mask = -1;
  for (int64_t layer = 0, x = 0; layer < 4; ++layer, x = std::ssize(steps) - 1) {
    const auto add = [&](const std::string& kind, const Ints& reads, bool has_weights) {
      steps.emplace_back(kind, Texts(), reads, has_weights);
      return std::ssize(steps) - 1;
    };
    const int64_t query = add("linear", {x}, true);
    if (mask < 0) mask = add("mask", {}, false);
    add("add", {x, add("linear", {add("attend", {query, mask}, false)}, true)}, false);
  }
  const blocks::Outline outline = blocks::outline_of(steps);
  EXPECT_EQ(outline.order[0], mask);
  EXPECT_EQ(mapped(outline.whole.blocks, &blocks::Block::begin), (Ints{2, 6, 10, 14}));
  EXPECT_EQ(mapped(outline.whole.blocks, &blocks::Block::end), (Ints{6, 10, 14, 18}));
}

}  // namespace
}  // namespace nncv::test
