#pragma once

#include "cli/command.h"

namespace nncv::cli {

/// The flags of a run that sends, receives or serves.
struct NetworkFlags {
  Flags flags();
  /// Does a step that runs this model, as a client or a server if the model is one.
  void around(const Model& model, const Path& subject, const Console& console, const std::function<void()>& step) const;

  std::string endpoint;
  std::string protocol = "fluid";
  std::optional<double> timeout;
};

}  // namespace nncv::cli
