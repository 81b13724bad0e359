#include "runner/cuda/cuda.h"

#include "graph/ops/attention.h"
#include "passes/unroll.h"
#include "runner/cuda/compiler.h"
#include "runner/cuda/spelling.h"
#include "runner/plugin.h"
#include "runner/session.h"

namespace nncv::cuda {
namespace {

Precision precision_named(std::string_view name) {
  if (name == "fp32") return Precision::fp32;
  if (name == "tf32") return Precision::tf32;
  if (name == "fp16") return Precision::fp16;
  fail(code::usage, "--precision takes fp32, tf32 or fp16, not \"{}\"", name);
}

/// Attention with a cache is all that changes shape from one token to the next. The layers that are alike share one
/// plan for it, and the caches stay on the device.
class CachedAttention {
 public:
  CachedAttention(std::shared_ptr<Card> card, Backend backend) : card_(std::move(card)), backend_(std::move(backend)) {}

  Executable operator()(const Node& node) {
    if (node.op != "Attention" || !node.input(ops::past_keys) || node.outputs.size() != 3) return {};
    auto layer = std::ranges::find_if(layers_, [&](const Layer& known) { return is_alike(known.node, node); });
    if (layer == layers_.end()) layer = layers_.insert(layer, {node, std::make_shared<Session>(alone(node), backend_)});
    return [card = card_, session = layer->session](Data inputs, Profile* profile) {
      std::erase_if(inputs, std::logical_not{});
      Data outputs = session->run(inputs, profile);
      for (const int64_t k : {ops::keys, ops::values}) card->residents.expect_back(outputs[k].tensor());
      return outputs;
    };
  }

 private:
  struct Layer {
    Node node;
    std::shared_ptr<Session> session;
  };

  static bool is_alike(const Node& a, const Node& b) {
    const auto dtype = [](const Value& value) { return value ? value.dtype() : DType::undefined; };
    return a.attributes == b.attributes && std::ranges::equal(a.inputs, b.inputs, {}, dtype, dtype);
  }

  static Graph alone(Node node) {
    for (Value& input : node.inputs)
      if (input) input = Value(input.name(), input.type());
    return {.inputs = node.reads(), .outputs = node.outputs, .nodes = {node}};
  }

  std::shared_ptr<Card> card_;
  Backend backend_;
  std::vector<Layer> layers_;
};

// A run that is mostly the CPU's must not pass for one on the GPU.
void judge_first_run(Card& card, const Listener& listener) {
  if (!card.workload) return;
  if (const auto verdict = card.workload->verdict()) {
    throw_errors({*verdict});
    card.notes.push_back(*verdict);
  }
  card.workload.reset();
  if (listener) std::ranges::for_each(card.notes, listener);
}

}  // namespace

Backend backend(int card, std::string_view precision, Backend host, Listener listener) {
  const auto* plugin = static_cast<const Plugin*>(load_plugin("cuda", Plugin::version));
  return backend(plugin->open(card), precision, std::move(host), std::move(listener));
}

// Segments come here whole, with the nodes for the host in them, so that values stay on the device across those.
Backend backend(std::shared_ptr<Device> device, std::string_view precision, Backend host, Listener listener) {
  const auto card = std::make_shared<Card>(std::move(device), precision_named(precision));
  Backend made{.supports = host.supports, .compile = {}, .expect_many_runs = host.expect_many_runs, .prepare = unroll};
  made.compile = [card, host = std::move(host)](const Graph& segment) -> Executable {
    const std::shared_ptr<Program> program = Compiler::compile(in_device_ops(segment, *card), card, host);
    return [program](const Data& inputs, Profile* profile) { return program->run(inputs, profile); };
  };
  made.hear_of_interpreting = [card](const Node& node) {
    if (card->workload) card->workload->on_host[node.origin.op] += work_of(node);
  };
  made.end_run = [card, listener = std::move(listener)](const Data& outputs, Profile* profile) {
    judge_first_run(*card, listener);
    return card->residents.handed_out(outputs, profile);
  };
  made.for_any_shape = CachedAttention(card, made);
  return made;
}

std::vector<std::string_view> accelerated_ops() {
  auto ops = std::ranges::to<std::set>(spelled_ops());
  for (const auto& [op, rule] : op_rules()) ops.insert(op);
  return listed<std::string_view>(ops);
}

}  // namespace nncv::cuda
