#pragma once

#include "graph/model.h"

namespace nncv::cuda {

/// A node's multiply-adds, or else the elements that it makes. Reshaping is no work on either side.
double work_of(const Node& node);

/// How work is divided between the device and the host.
struct Workload {
  double on_device = 0;
  /// By the op in the user's file.
  std::map<std::string, double> on_host = {};

  void add(const Workload& more);
  /// Says what stays on the host, if anything does. It is an error if that is most of the work.
  [[nodiscard]] std::optional<Diagnostic> verdict() const;
};

}  // namespace nncv::cuda
