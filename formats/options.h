#pragma once

#include "formats/io/files.h"
#include "graph/model.h"

namespace nncv {

struct ReadOptions {
  /// The weights, where they are not in or beside the model.
  Path params = {};
  /// Which of an NNP's executors to take; the first by default.
  std::string executor = {};
  /// Which of an NNP's networks to take, through its executor if it has one.
  std::string network = {};
  /// Whether an NNP's parameters that have no stored value get their initializer's.
  bool init_missing = false;
  /// Which of a TFLite file's signatures to take; by default that of its first subgraph.
  std::string signature = {};
};

struct WriteOptions {
  /// Which of a format's kinds of file to write, as in ".nntxt".
  std::string extension = {};
  /// How an NNP stores its parameters: "h5", "protobuf", "text", or empty for the usual way.
  std::string params_format = {};
};

}  // namespace nncv
