#include "runner/cuda/cuda.h"

#include "passes/decompose/decompose.h"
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

constexpr auto decomposed_ops = std::to_array<std::string_view>({"Attention", "RotaryEmbedding"});

std::vector<Node> spelled_out(const Node& node) {
  std::vector<Node> nodes;
  if (std::ranges::contains(decomposed_ops, node.op))
    for (const Node& part : parts_of(node, apply_decomposition)) nodes = concat(std::move(nodes), spelled_out(part));
  return nodes.empty() ? std::vector{node} : nodes;
}

Graph spelled_out(Graph segment) {
  for (const Node& node : std::exchange(segment.nodes, {}))
    segment.nodes = concat(std::move(segment.nodes), spelled_out(node));
  return segment;
}

}  // namespace

Backend backend(int card, std::string_view precision, Backend host) {
  const auto* plugin = static_cast<const Plugin*>(load_plugin("cuda", Plugin::version));
  return backend(plugin->open(card), precision, std::move(host));
}

// Segments come here whole, with the nodes for the host in them, so that values stay on the device across those.
Backend backend(std::shared_ptr<Device> device, std::string_view precision, Backend host) {
  const auto card = std::make_shared<Card>(std::move(device), precision_named(precision));
  Backend made{.supports = host.supports,
               .compile = {},
               .expect_many_runs = host.expect_many_runs,
               .prepare = unroll,
               .is_used = [card] { return card->is_used; }};
  made.compile = [card, host = std::move(host)](const Graph& segment) -> Executable {
    const Graph fused =
        with_whole_layer_normalizations(fold_into_convolutions(with_whole_activations(spelled_out(segment))));
    const std::shared_ptr<Program> program = Compiler::compile(fused, card, host);
    return [program](const Data& inputs, Profile* profile) { return program->run(inputs, profile); };
  };
  return made;
}

std::vector<std::string_view> accelerated_ops() {
  return concat(mapped(op_rules(), [](const auto& entry) { return entry.first; }),
                listed<std::string_view>(decomposed_ops));
}

}  // namespace nncv::cuda
