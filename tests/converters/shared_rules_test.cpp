// What holds for the rules of all formats alike.
#include "converters/format.h"
#include "formats/onnx/schema.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

TEST(SharedRules, AnOnnxOpIsFoundInItsOwnDomainAlone) {
  const Dialect& dialect = format_named("onnx").dialect;
  for (const std::string& op : dialect.ops()) {
    if (op.starts_with(onnx::vendor_dialect)) continue;
    Texts domains;
    for (const std::string_view domain : {onnx::dialect, onnx::ml_dialect, onnx::preview_dialect}) {
      const Node node{std::string(domain), op};
      if (dialect.find_rule({}, node)) domains.emplace_back(domain);
      EXPECT_TRUE(!onnx::has_schema(node) || dialect.find_rule({}, node)) << domain << " " << op;
    }
    EXPECT_EQ(domains.size(), 1) << op;
  }
}

TEST(SharedRules, EveryWriterHasTheDecompositions) {
  const Scratch scratch;
  for (const std::string node :
       {"LRN<size = 3, alpha = 0.5>(x)", "LpNormalization<axis = 1>(x)", "Hardmax<axis = 1>(x)",
        "SpaceToDepth<blocksize = 2>(x)", "ReduceL1(x, axes)", "ReduceL2<keepdims = 0>(x, axes)", "ReduceLogSum(x)",
        "ReduceLogSumExp<keepdims = 0>(x, axes)", "ReduceSumSquare(x, axes)"}) {
    const std::string model =
        scratch.write("m.onnx", onnx_bytes("(float[N,5,2,4] x) => (y) <int64[2] axes = {1, -1}> { y = " + node + " }"));
    for (const auto* name : {"a.nnp", "b.pdmodel", "c.json"}) {
      const Outcome outcome = nncv({"convert", model, scratch.path(name)});
      EXPECT_THAT(outcome.out, HasSubstr(": verified")) << node << " as " << name << outcome.err;
    }
  }
}

}  // namespace
}  // namespace nncv::test
