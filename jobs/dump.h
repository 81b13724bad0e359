#pragma once

#include "jobs/load.h"

namespace nncv::jobs {

struct DumpOptions {
  enum class Style { text, paddle, dot, torch, html };
  Style style = Style::text;
  /// Whether to show the core ops that the file's own become.
  bool shows_core = false;
};

struct Dump {
  std::string code;
  /// Those of a faulty model, which is shown as far as it goes.
  Diagnostics diagnostics = {};
};

Dump dump(const Context& context, const Path& path, const LoadOptions& loading, const DumpOptions& options);

}  // namespace nncv::jobs
