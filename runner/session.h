#pragma once

#include "runner/backend.h"
#include "runner/plan_cache.h"

namespace nncv {

class PreparedGraph;

enum class DeviceKind { cpu, reference, cuda };

struct RunOptions {
  DeviceKind device = DeviceKind::cpu;
  /// Which GPU.
  int card = 0;
  /// "fp32", or on a GPU also "tf32" or "fp16".
  std::string precision = "fp32";
  Tuning tuning = Tuning::at_second_run;
  /// A back end of the caller's own, in place of the device's.
  std::optional<Backend> backend = {};
  /// Hears how much of the work a GPU leaves to the CPU.
  std::function<void(const Diagnostic&)> listener = {};
};

/// Nothing for the reference. Sessions that are given the same one share its weights and its arena, and so its thread.
std::optional<Backend> backend_for(const RunOptions& options);

/// Runs a core graph on as many threads as its context has, and plans once for each set of input shapes. A graph with
/// free sizes is prepared as soon as more than one set is to be expected. One thread at a time may use it.
class Session {
 public:
  Session(Graph graph, const RunOptions& options);
  /// With no back end, every node is interpreted by the reference.
  Session(Graph graph, std::optional<Backend> backend, int stage = 0)
      : graph_(std::make_shared<const Graph>(std::move(graph))), backend_(std::move(backend)), stage_(stage) {}

  Data run(const Data& inputs, Profile* profile = nullptr);

  /// A session with the same prepared graph and packed weights, and with plans and an arena of its own. It keeps
  /// to one thread.
  [[nodiscard]] Session for_another_thread();

 private:
  void prepare();
  Executable plan(const Data& inputs);

  std::shared_ptr<const Graph> graph_;
  std::optional<Backend> backend_;
  /// How many data-dependent shapes lie before this graph.
  int stage_;
  /// Whether this is a whole model, and not a subgraph or a stage of one.
  bool is_whole_ = false;
  /// When the graph is prepared, if it has not been.
  Tuning preparing_ = Tuning::never;
  std::shared_ptr<const PreparedGraph> prepared_;
  Executable run_prepared_;
  PlanCache plans_;
};

}  // namespace nncv
