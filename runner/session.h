#pragma once

#include "runner/backend.h"

namespace nncv {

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
};

/// Runs a core graph on as many threads as its context has, and plans once for each set of input shapes.
/// One thread at a time may use it.
class Session {
 public:
  Session(Graph graph, const RunOptions& options);
  /// With no back end, every node is interpreted by the reference.
  Session(Graph graph, std::optional<Backend> backend, int stage = 0)
      : graph_(std::move(graph)), backend_(std::move(backend)), stage_(stage) {}

  Data run(const Data& inputs, Profile* profile = nullptr);

 private:
  Graph graph_;
  std::optional<Backend> backend_;
  /// How many data-dependent shapes lie before this graph.
  int stage_;
  /// Whether this is a whole model, and not a subgraph or a stage of one.
  bool is_whole_ = false;
  std::map<Ints, Executable> plans_;
};

}  // namespace nncv
