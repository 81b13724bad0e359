// Every op that is read has a stored case, and gives the real framework's values in it.
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "converters/format.h"
#include "converters/model_files.h"
#include "formats/onnx/onnx.h"
#include "tests/support/stored_cases.h"

namespace nncv::test {
namespace {

using OpNames = std::set<std::string>;

/// Ops that no case can hold.
struct Caseless {
  std::string format;
  Texts ops;
  std::string reason;
  /// The test that reaches their rules.
  std::string test;
};

const std::vector<Caseless>& caseless_ops() {
  static const std::vector<Caseless> rows = {
      {"pdmodel",
       {"fetch_barrier", "listen_and_serv", "recv", "send", "send_barrier"},
       "they are remote calls",
       "Rpc.AServerKeepsItsStateAndOutlivesBadClientsInBothProtocols"},
      {"pdmodel",
       {"fetch"},
       "the reader makes it an output; in PIR it stays a node",
       "Formats/StoredCases.GiveTheFrameworksValuesAndReachEveryOp/pir"},
      {"pir",
       {"deformable_conv_v1", "density_prior_box", "fill_zeros_like", "flatten2", "mul", "multiclass_nms",
        "multiclass_nms2", "pad2d", "recurrent", "rnn_memory_helper", "sequence_reverse", "top_k", "tril_triu"},
       "Paddle has no PIR op of that name; the rule is ProgramDesc's",
       "Formats/StoredCases.GiveTheFrameworksValuesAndReachEveryOp/pdmodel"},
      {"pir",
       {"lookup_table"},
       "no call of Paddle's makes it, and Paddle's translator writes embedding for it",
       "Formats/StoredCases.GiveTheFrameworksValuesAndReachEveryOp/pdmodel"},
  };
  return rows;
}

// An op counts only if an output depends on it. Those in subgraphs do not, since a branch may never be taken.
OpNames ops_behind_outputs(const Model& model) {
  const Graph& graph = model.graph;
  Values needed = graph.outputs;
  const auto is_needed = [&](const Value& value) { return value && std::ranges::contains(needed, value); };
  OpNames ops;
  for (const Node& node : std::views::reverse(graph.nodes)) {
    const bool is_in_place = model.format == "pir" && node.op.ends_with('_');
    if (!std::ranges::any_of(node.outputs, is_needed) && !(is_in_place && is_needed(node.input(0)))) continue;
    needed = concat(needed, node.reads());
    const std::string domain = node.dialect == onnx::vendor_dialect ? node.dialect + "::" : "";
    ops.insert(domain + node.op.substr(0, node.op.size() - (is_in_place ? 1 : 0)));
  }
  return ops;
}

OpNames ops_listed_for(const std::string& format) {
  return nlohmann::json::parse(nncv({"ops", format, "--json"}).out).at(format).at("read");
}

bool is_registered_test(const std::string& name) {
  const testing::UnitTest& all = *testing::UnitTest::GetInstance();
  for (int s = 0; s < all.total_test_suite_count(); ++s) {
    const testing::TestSuite& suite = *all.GetTestSuite(s);
    for (int t = 0; t < suite.total_test_count(); ++t)
      if (name == fmt::format("{}.{}", suite.name(), suite.GetTestInfo(t)->name())) return true;
  }
  return false;
}

// Returns the ops of the cases that pass.
OpNames replay_archive(const std::string& archive) {
  const Scratch scratch;
  OpNames reached;
  for (const StoredCase& stored : unpack_cases(archive, scratch)) {
    if (const auto result = replay(stored))
      reached.merge(ops_behind_outputs(read_model(stored.model)));
    else
      ADD_FAILURE() << archive << "/" << stored.folder.filename().string() << ": " << result.error();
  }
  return reached;
}

// The text format's ops are core's own, and have no rules.
Texts formats_of_frameworks() {
  Texts formats;
  for (const Format& format : all_formats())
    if (format.read != nullptr) formats.emplace_back(format.name);
  std::erase(formats, "nncv");
  return formats;
}

class StoredCases : public testing::TestWithParam<std::string> {};

TEST_P(StoredCases, GiveTheFrameworksValuesAndReachEveryOp) {
  const std::string& format = GetParam();
  OpNames reached = replay_archive(format);
  if (format == "pdmodel") reached.merge(replay_archive("fluid"));

  OpNames unreached = ops_listed_for(format);
  ASSERT_FALSE(unreached.empty());
  std::erase_if(unreached, [&](const std::string& op) { return reached.contains(op); });
  for (const Caseless& row : caseless_ops()) {
    if (row.format != format) continue;
    EXPECT_TRUE(is_registered_test(row.test)) << "there is no test " << row.test;
    for (const std::string& op : row.ops)
      EXPECT_EQ(unreached.erase(op), 1) << op << " has a case or no rule, but is excused because " << row.reason;
  }
  EXPECT_TRUE(unreached.empty()) << fmt::format("no passing case reaches {}; testdata/README.md says how to add one",
                                                fmt::join(unreached, ", "));
}

INSTANTIATE_TEST_SUITE_P(Formats, StoredCases, testing::ValuesIn(formats_of_frameworks()),
                         [](const auto& instance) { return instance.param; });

TEST(StoredCaseRules, AnOpCountsOnlyIfAnOutputDependsOnIt) {
  const Model model = onnx_model("(float[2] x) => (y) { a = Abs(x)  unused = Neg(a)  y = Exp(a) }");
  EXPECT_EQ(ops_behind_outputs(model), (OpNames{"Abs", "Exp"}));
}

TEST(StoredCaseRules, ValuesMatchOnlyWithinTheToleranceAndInTheSameForm) {
  const auto matches = [](const Tensor& got, const Tensor& expected) {
    return match_strictly(got, expected, 1e-2, 1e-3).has_value();
  };
  EXPECT_TRUE(matches(floats({4}, {100.9, 0.0009, NAN, INFINITY}), floats({4}, {100, 0, NAN, INFINITY})));
  EXPECT_FALSE(matches(floats({2}, {100, 0.002}), floats({2}, {100, 0})));
  EXPECT_FALSE(matches(floats({1}, {101.1}), floats({1}, {100})));
  EXPECT_FALSE(matches(floats({1}, {NAN}), floats({1}, {1})));
  EXPECT_FALSE(matches(floats({1}, {1}), floats({1}, {NAN})));
  EXPECT_FALSE(matches(floats({1}, {1}), floats({1}, {INFINITY})));
  EXPECT_FALSE(matches(floats({1}, {1}), floats({}, {1})));
  EXPECT_FALSE(matches(floats({1}, {1}), integers({1}, {1})));
  EXPECT_FALSE(matches(integers({1}, {1001}), integers({1}, {1000})));
}

}  // namespace
}  // namespace nncv::test
