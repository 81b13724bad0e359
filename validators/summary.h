#pragma once

#include "graph/translator.h"

namespace nncv {

struct NamedType {
  std::string name;
  Type type;
};

/// What `info` tells of a model.
struct Summary {
  std::vector<NamedType> inputs, outputs, values;
  std::map<std::string, int64_t> op_counts;
  int64_t parameters = 0, parameter_bytes = 0;
  /// The multiply-adds of the convolutions and matrix products. Nothing if some could not be counted.
  std::optional<Dim> macs;
};

/// Works with a faulty model too: where lowering did not reach, the file's own word stands.
Summary summarize(const Model& model, const Translation& lowered);

}  // namespace nncv
