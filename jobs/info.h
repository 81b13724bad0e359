#pragma once

#include "graph/build/translator.h"
#include "jobs/load.h"

namespace nncv {

struct NamedType {
  std::string name;
  Type type;
};

/// What one op of the file, or all ops of one kind, cost.
struct Cost {
  Origin origin;
  int64_t nodes = 0, parameters = 0;
  Dim macs = 0;
};

/// What `info` tells of a model.
struct Summary {
  std::vector<NamedType> inputs, outputs, values;
  std::map<std::string, int64_t> op_counts;
  int64_t parameters = 0, parameter_bytes = 0;
  /// The multiply-adds of the convolutions and matrix products. Nothing if some could not be counted.
  std::optional<Dim> macs;
  /// The ops that have parameters or multiply-adds, in order. A weight counts for the first op that reads it.
  std::vector<Cost> layers = {};
  /// Every kind of op, by name.
  std::vector<Cost> kinds = {};
  /// Sizes at which to weigh multiply-adds that depend on free axes: a batch of 1, and 256 for the others.
  Bindings typical_sizes = {};
  std::vector<NamedType> optional_inputs = {};
  /// The model's own, and what lowering took for a batch size that was saved with it.
  Metadata metadata = {};
};

/// Works with a faulty model too: where lowering did not reach, the file's own word stands.
Summary summarize(const Model& model, const Translation& lowered);

/// A batch of 1, and 256 along any other free axis that the count depends on.
Bindings typical_sizes(const Dim& macs, const Values& inputs);

namespace jobs {

struct Info {
  std::string format;
  std::map<std::string, int64_t> versions;
  Summary summary;
  /// Those of a faulty model, which is described as far as it goes.
  Diagnostics diagnostics;
};

Info info(const Context& context, const Path& path, const LoadOptions& loading);

}  // namespace jobs
}  // namespace nncv
