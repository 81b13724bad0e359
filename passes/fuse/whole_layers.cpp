#include "passes/fuse/patterns.h"

namespace nncv {

Graph with_whole_layers(Graph graph, const std::function<bool(std::string_view op)>& is_wanted) {
  for (const auto pattern : {whole_activation, whole_layer_normalization}) {
    const auto if_wanted = [&](const Node& node, const Matcher& matcher) {
      const std::optional<Node> whole = pattern(node, matcher);
      // Runtimes have few kernels for float64.
      return whole && is_wanted(whole->op) && whole->outputs[0].dtype() != DType::float64 ? whole : std::nullopt;
    };
    change_each_graph(graph, [&](Graph& one) { one = fused(std::move(one), if_wanted); });
  }

  std::vector<Peephole> rules;
  for (const auto& [op, rule] : {std::pair("RMSNormalization", &fuse_rms_normalization),
                                 {"RotaryEmbedding", fuse_rotary_embedding},
                                 {"Attention", fuse_attention}})
    if (is_wanted(op)) rules.emplace_back(rule);
  if (rules.empty()) return graph;
  return rewrite_matching(graph, [&](Lowering& op, const Matcher& matcher) {
    return std::ranges::any_of(rules, [&](const Peephole& rule) { return rule(op, matcher); });
  });
}

}  // namespace nncv
