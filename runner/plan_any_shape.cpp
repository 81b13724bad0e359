#include "passes/prepare.h"
#include "runner/plan.h"
#include "runner/plan_cache.h"
#include "runner/sequence.h"

namespace nncv {
namespace {

/// Nodes that are planned together. The sizes among their inputs are constants of each plan.
class Part {
 public:
  Part(Graph graph, const PreparedGraph& prepared, Backend backend)
      : graph_(std::move(graph)), backend_(std::move(backend)) {
    for (int64_t k = 0; k < std::ssize(graph_.inputs); ++k)
      (prepared.is_size(graph_.inputs[k]) ? sizes_ : others_).push_back(k);
  }

  Data run(const Data& inputs, Profile* profile) {
    const Data data = picked(inputs, others_);
    Ints key = shapes_key(data);
    for (const int64_t k : sizes_) key = concat(std::move(key), inputs[k].tensor().integers());
    const auto make = [&] {
      ValueMap<Value> constants;
      for (const int64_t k : sizes_) constants[graph_.inputs[k]] = Value::weight("", inputs[k].tensor());
      Graph settled = graph_;
      substitute(settled, constants);
      return plan_for_shapes(settled, data, backend_, 0);
    };
    return plans_.plan_for(key, std::cref(make))(data, profile);
  }

 private:
  Graph graph_;
  Backend backend_;
  /// Positions among the inputs.
  Ints sizes_, others_;
  PlanCache plans_;
};

class Cutter {
 public:
  Cutter(const PreparedGraph& prepared, const Backend& backend) : prepared_(prepared), backend_(backend) {}

  [[nodiscard]] Executable plan(const Graph& graph) const {
    Sequence parts(graph);
    const Uses uses(graph);
    std::vector<Node> waiting;
    const auto end_part = [&] {
      if (waiting.empty()) return;
      const Graph part = cut_out(std::exchange(waiting, {}), uses);
      parts.add(part.inputs, part.outputs,
                std::bind_front(&Part::run, std::make_shared<Part>(part, prepared_, backend_)));
    };
    for (const Node& node : graph.nodes) {
      if (Executable alone = for_any_shape(node)) {
        end_part();
        parts.add(concat(node.inputs, node.captures), node.outputs, std::move(alone));
      } else {
        waiting.push_back(node);
      }
    }
    end_part();
    return std::move(parts).finish();
  }

 private:
  [[nodiscard]] Executable for_any_shape(const Node& node) const {
    if (!is_switch(node, prepared_.graph()))
      return backend_.for_any_shape ? backend_.for_any_shape(node) : Executable();
    const auto branch = [&](std::string_view name) {
      Graph closed = node.subgraph(name);
      closed.inputs = node.captures;
      return plan(closed);
    };
    return [yes = branch("then_branch"), no = branch("else_branch")](const Data& inputs, Profile* profile) {
      return (inputs[0].tensor().integer() != 0 ? yes : no)(drop(inputs, 1), profile);
    };
  }

  const PreparedGraph& prepared_;
  const Backend& backend_;
};

}  // namespace

Executable plan_for_any_shape(const PreparedGraph& prepared, const Backend& backend) {
  return Cutter(prepared, backend).plan(prepared.graph());
}

}  // namespace nncv
