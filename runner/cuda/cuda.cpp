#include "runner/cuda/cuda.h"

#include "passes/fold_constants.h"
#include "passes/fuse/patterns.h"
#include "passes/unroll.h"
#include "runner/cuda/compiler.h"
#include "runner/plugin.h"

namespace nncv::cuda {
namespace {

Precision precision_named(std::string_view name) {
  if (name == "fp32") return Precision::fp32;
  if (name == "tf32") return Precision::tf32;
  if (name == "fp16") return Precision::fp16;
  fail(code::usage, "--precision takes fp32, tf32 or fp16, not \"{}\"", name);
}

}  // namespace

Backend backend(int card, std::string_view precision, Backend host) {
  const auto* plugin = static_cast<const Plugin*>(load_plugin("cuda", Plugin::version));
  return backend(plugin->open(card), precision, std::move(host));
}

// Segments come here whole, with the nodes for the host in them, so that values stay on the device across those.
Backend backend(std::shared_ptr<Device> device, std::string_view precision, Backend host) {
  const auto card = std::make_shared<Card>(std::move(device), precision_named(precision));
  Backend made{
      .supports = host.supports, .compile = {}, .prepare = unroll, .is_used = [card] { return card->is_used; }};
  made.compile = [card, host = std::move(host)](const Graph& segment) -> Executable {
    const Graph fused = with_whole_layer_normalizations(fold_into_convolutions(with_whole_activations(segment)));
    const std::shared_ptr<Program> program = Compiler::compile(fused, card, host);
    return [program](const Data& inputs, Profile* profile) { return program->run(inputs, profile); };
  };
  return made;
}

std::vector<std::string_view> accelerated_ops() {
  return mapped(op_rules(), [](const auto& entry) { return entry.first; });
}

}  // namespace nncv::cuda
