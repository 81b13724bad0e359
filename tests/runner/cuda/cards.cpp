#include "tests/runner/cuda/cards.h"

#include <dlfcn.h>

#include <random>

#include "converters/lower.h"
#include "graph/base/context.h"
#include "runner/cpu/cpu.h"
#include "runner/cuda/cuda.h"
#include "runner/plugin.h"

namespace nncv::test {
namespace {

Path stand_in_folder() { return plugin_file("cuda").parent_path() / "../../test-device/lib/nncv"; }

std::shared_ptr<cuda::Device> open_card(const Path& plugins) {
  const ContextScope scope({.plugins = plugins});
  return static_cast<const cuda::Plugin*>(load_plugin("cuda", cuda::Plugin::version))->open(0);
}

stand_in::Controls& controls() {
  static void* const entry = dlsym(dlopen((stand_in_folder() / "cuda.so").c_str(), RTLD_NOW), "nncv_stand_in");
  return *reinterpret_cast<decltype(&nncv_stand_in)>(entry)();
}

Tensor noise(const Value& value, uint32_t seed) {
  std::mt19937 engine(seed);
  Reals items(product(value.extents()));
  const uint32_t integers = value.dtype() == DType::int8 || value.dtype() == DType::uint8 ? 256 : 3;
  for (double& item : items)
    item = is_float(value.dtype()) ? (static_cast<double>(engine() % 1024) - 511.5) / 512
                                   : static_cast<double>(engine() % integers);
  return Tensor::of(value.dtype(), value.extents(), items);
}

}  // namespace

void OnStandIn::SetUp() {
  if (!exists(stand_in_folder() / "cuda.so")) GTEST_SKIP() << "the stand-in for a GPU needs the CUDA toolkit and cuDNN";
  controls() = {.habits = {}, .counts = {.bytes_in_use = counts().bytes_in_use}};
}

stand_in::Habits& OnStandIn::habits() { return controls().habits; }
stand_in::Counts& OnStandIn::counts() { return controls().counts; }
std::shared_ptr<cuda::Device> OnStandIn::device() const { return open_card(stand_in_folder()); }

Session OnStandIn::session_for(const Graph& graph, std::string_view precision) {
  const auto listener = [this](const Diagnostic& note) { notes.push_back(note.message); };
  return {graph, RunOptions{.backend = cuda::backend(device(), precision, cpu::backend(1), listener)}};
}

std::string OnStandIn::plan_of(const GraphText& text, std::string_view precision) {
  const Graph graph = graph_of(text);
  Session session = session_for(graph, precision);
  expect_close(session.run(noise_for(graph, 1)), reference_outputs(graph, noise_for(graph, 1)), precision != "fp32");
  Texts steps;
  for (const std::string& engine : engines_of(session, noise_for(graph, 0)))
    if (engine.starts_with("cuda:") || steps.empty() || steps.back() != "host")
      steps.push_back(engine.starts_with("cuda:") ? engine.substr(5) : "host");
  return fmt::format("{}", fmt::join(steps, " "));
}

void OnAnyCard::SetUp() {
  if (!is_real()) return OnStandIn::SetUp();
  if (const std::string why_not = error_of([] { open_card({}); }); why_not != "no error") GTEST_SKIP() << why_not;
}

std::shared_ptr<cuda::Device> OnAnyCard::device() const { return is_real() ? open_card({}) : OnStandIn::device(); }

Data noise_for(const Graph& graph, uint32_t seed) {
  return mapped(graph.inputs, [&](const Value& input) { return Datum(noise(input, ++seed * 7919)); });
}

Graph graph_of(const GraphText& text) {
  Texts outputs;
  for (const char* name : {"y", "z", "u"})
    if (const std::string nodes = fmt::format(" {}", text.nodes);
        nodes.contains(fmt::format(" {} =", name)) || nodes.contains(fmt::format(" {}, ", name)))
      outputs.emplace_back(name);
  Graph graph = lower_whole(onnx_model(
      fmt::format("({}) => ({}) <{}> {{ {} }}", text.inputs, fmt::join(outputs, ","), text.constants, text.nodes), 23));
  for (uint32_t seed = 0; const Value& input : Values(graph.inputs)) {
    if (!input.name().starts_with('w')) continue;
    const Value weight = Value::weight(input.name(), noise(input, ++seed));
    for (Node& node : graph.nodes) std::ranges::replace(node.inputs, input, weight);
    std::erase(graph.inputs, input);
  }
  return graph;
}

Data reference_outputs(const Graph& graph, const Data& inputs) {
  return Session(graph, {.device = DeviceKind::reference}).run(inputs);
}

Texts engines_of(Session& session, const Data& inputs) {
  Profile profile;
  session.run(inputs, &profile);
  Texts engines = mapped(profile.entries(), &Profile::Entry::engine);
  std::erase_if(engines, [](const std::string& engine) { return engine == "cuda:view" || engine == "cuda:fused"; });
  return engines;
}

void expect_close(const Data& got, const Data& expected, bool is_coarse) {
  for (size_t k = 0; k < expected.size(); ++k) EXPECT_TRUE(is_close(got[k], expected[k], is_coarse)) << "output " << k;
}

}  // namespace nncv::test
