#pragma once

#include <list>

#include "graph/base/tables.h"
#include "runner/backend.h"

namespace nncv {

/// Executables in order, which pass their results on through numbered slots.
class Sequence {
 public:
  explicit Sequence(const Graph& graph)
      : outputs_(slots(graph.outputs)), kept_(std::ssize(initial_)), inputs_(slots(graph.inputs)) {}

  void add(const Values& inputs, const Values& outputs, Executable executable);

  /// Runs all that were added.
  Executable finish() &&;

 private:
  struct Step {
    Ints inputs, outputs;
    Executable executable;
  };

  Ints slots(const Values& values);
  Data run(const Data& inputs, Profile* profile) const;

  ValueMap<int64_t> slot_of_;
  Data initial_;
  Ints outputs_;
  /// The outputs have the first slots, which are never freed.
  int64_t kept_;
  Ints inputs_;
  std::list<Step> steps_;
  std::vector<const Step*> last_reader_;
};

}  // namespace nncv
