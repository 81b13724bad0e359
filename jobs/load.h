#pragma once

#include "converters/interface.h"
#include "formats/options.h"
#include "graph/base/context.h"
#include "inputs/options.h"

namespace nncv {

/// What becomes of a model's variables between two runs.
enum class State : uint8_t { carried, fresh };

/// How to read a model, and what to change about its inputs and outputs.
struct LoadOptions {
  ReadOptions reading = {};
  std::vector<ShapeSetting> shapes = {};
  std::vector<SymbolSetting> symbols = {};
  /// The tensors that take the place of its own outputs.
  Texts outputs = {};
  /// The tensors that become inputs, in the place of the nodes before them.
  Texts starts = {};
  /// Whether what each of its variables ends as is an output too.
  bool gives_state = false;
};

/// Where the path leads to several main files, they must be one model. Of its optional inputs, those that `inputs`
/// gives become inputs.
Model load_model(const Path& path, const LoadOptions& options, const InputOptions& inputs = {});

/// For a job with one model, which all the options are then meant for.
Model load_only_model(const Path& path, const LoadOptions& options, const InputOptions& inputs = {});

}  // namespace nncv
