#pragma once

#include "graph/model.h"
#include "graph/tensors/datum.h"
#include "passes/fold_constants.h"

namespace nncv {

/// Where the time of runs went.
class Profile {
 public:
  struct Entry {
    Origin origin;
    /// What ran the node, such as "reference" or the name of a oneDNN kernel.
    std::string engine;
    double milliseconds = 0;
  };

  /// Runs a step and adds its time to its entry. `step` tells steps apart, by their address.
  void time(const void* step, const Origin& origin, std::string_view engine, const std::function<void()>& work);
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
  std::map<const void*, size_t> positions_;
};

/// When the CPU lays a plan out for many runs. Its results may then differ from earlier ones in their last digits.
enum class Tuning { at_second_run, at_once, never };

/// Takes and gives row-major tensors in the host's memory. The profile may be null.
using Executable = std::function<Data(const Data& inputs, Profile* profile)>;

/// Runs segments: core graphs in which every value is a tensor of fixed shape, with no subgraphs and no effects.
struct Backend {
  std::function<bool(const Node&)> supports;
  std::function<Executable(Graph segment)> compile;
  /// If set, may give a node a way to run that needs no plan, whatever its shapes. It declines with an empty one.
  std::function<Executable(const Node&)> for_any_shape = {};
  Packing packing = Packing::undone;
  /// If set, hears that many runs are to come, though perhaps no two with the same shapes.
  std::function<void()> expect_many_runs = {};
  /// If set, gives a back end that shares this one's weights, and can run at the same time, on its caller's thread.
  std::function<Backend()> for_another_thread = {};
  /// If set, rewrites a whole graph for these inputs' shapes before it is planned.
  std::function<Graph(const Graph&, const Data& inputs)> prepare = {};
  /// If set, hears of each node that the reference runs outside all segments.
  std::function<void(const Node&)> hear_of_interpreting = {};
  /// If set, is given the outputs of a whole model before its caller is.
  std::function<Data(const Data& outputs, Profile* profile)> end_run = {};
};

}  // namespace nncv
