#pragma once

#include "runner/backend.h"

namespace nncv {

struct RunOptions {
  /// "cpu", "cuda" or "reference".
  std::string device = "cpu";
  /// 0 for all the cores that the process may use.
  int threads = 0;
};

/// Runs a core graph, planning once for each set of input shapes. One thread at a time may use it.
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
  std::map<Ints, Executable> plans_;
};

}  // namespace nncv
