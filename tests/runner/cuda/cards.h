// What the tests of the GPU back end share.
#pragma once

#include "runner/cuda/device.h"
#include "runner/session.h"
#include "tests/runner/cuda/graphs.h"
#include "tests/runner/cuda/stand_in/stand_in.h"
#include "tests/support/support.h"

namespace nncv::test {

/// For tests on the stand-in, which starts each with its usual habits. They are skipped where it is not built.
class OnStandIn : public testing::Test {
 protected:
  void SetUp() override;
  [[nodiscard]] virtual std::shared_ptr<cuda::Device> device() const;
  [[nodiscard]] Session session_for(const Graph& graph, std::string_view precision = "fp32");
  /// In short, what ran in the second run, with "host" for a run of steps on the CPU.
  std::string plan_of(const GraphText& text, std::string_view precision = "fp32");

  static stand_in::Habits& habits();
  static stand_in::Counts& counts();

  /// What the sessions had to say.
  Texts notes;
};

/// For tests on the stand-in, and on a GPU if there is one.
class OnAnyCard : public OnStandIn, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override;
  [[nodiscard]] std::shared_ptr<cuda::Device> device() const override;
  [[nodiscard]] static bool is_real() { return GetParam() == "Gpu"; }
};

#define NNCV_ON_EACH_CARD(Suite) \
  INSTANTIATE_TEST_SUITE_P(Cuda, Suite, testing::Values("StandIn", "Gpu"), [](const auto& row) { return row.param; })

/// Floats lie between -1 and 1 in steps that halves hold too, and integers are 0, 1 or 2, or any byte.
Data noise_for(const Graph& graph, uint32_t seed);
Graph graph_of(const GraphText& text);
Data reference_outputs(const Graph& graph, const Data& inputs);
/// What ran, without the nodes that needed no step.
Texts engines_of(Session& session, const Data& inputs);
void expect_close(const Data& got, const Data& expected, bool is_coarse = false);

}  // namespace nncv::test
