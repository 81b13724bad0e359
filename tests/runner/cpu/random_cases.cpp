#include "tests/runner/cpu/random_cases.h"

#include <hwy/targets.h>

#include <random>

#include "graph/base/context.h"
#include "runner/session.h"
#include "tests/support/support.h"
#include "validators/compare.h"

namespace nncv::test {
namespace {

/// Hides a processor's wider vectors from the kernels while it lives.
struct Narrowing {
  explicit Narrowing(int64_t widest) { hwy::SetSupportedTargetsForTest(hwy::SupportedTargets() & ~(widest - 1)); }
  Narrowing(const Narrowing&) = delete;
  Narrowing& operator=(const Narrowing&) = delete;
  ~Narrowing() { hwy::SetSupportedTargetsForTest(0); }
};

const Ints widths = {HWY_AVX3_DL, HWY_AVX3, HWY_AVX2, HWY_SSE2};

}  // namespace

std::string outline(const Graph& graph) {
  std::string text;
  for (const Node& node : graph.nodes)
    text +=
        fmt::format("{} {} -> {}\n", node.op, mapped(node.reads(), &Value::type), mapped(node.outputs, &Value::type));
  return text;
}

int64_t between(int64_t least, int64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

Ints several(int64_t count, int64_t least, int64_t most) {
  return mapped(iota(0, count), [&](int64_t) { return between(least, most); });
}

std::string one_of(const Texts& choices) { return choices[between(0, std::ssize(choices) - 1)]; }

Tensor noise(const Ints& extents, double least) {
  std::mt19937 engine(between(0, 999));
  Reals values(product(extents));
  for (double& value : values) value = std::lerp(least, 1.0, static_cast<double>(engine() % 1024) / 1024);
  return floats(extents, values);
}

Data assert_agreement(const Graph& graph, const Data& inputs) {
  Data expected = Session(graph, {.device = DeviceKind::reference}).run(inputs);
  const Narrowing narrowing(widths[between(0, std::ssize(widths) - 1)]);
  const ContextScope scope({.threads = static_cast<int>(between(1, 3))});
  Session session(graph, RunOptions{});
  for (const auto* plan : {"first run: ", "tuned: "}) {
    const Data got = session.run(inputs);
    for (size_t k = 0; k < got.size(); ++k)
      if (const auto difference = compare(got[k], expected[k], {.rtol = 1e-3, .atol = 1e-4}).difference)
        RC_FAIL(outline(graph) + plan + *difference);
  }
  return expected;
}

void on_every_vector_width(const std::function<void()>& work) {
  for (const int64_t width : widths) {
    const Narrowing narrowing(width);
    work();
  }
}

}  // namespace nncv::test
