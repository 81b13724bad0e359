#pragma once

#include "graph/model.h"

namespace nncv::jobs {

struct FormatOps {
  std::string name;
  /// Nothing for a format that is not read.
  std::optional<Texts> read;
  bool is_written;
  /// The core ops that a format which is only written has kernels for.
  std::optional<Texts> kernels;
};

struct OpLists {
  std::vector<FormatOps> formats;
  std::vector<std::string_view> core, on_cpu, on_gpu;
};

/// Of one format, of "core", or of all.
OpLists ops(const std::optional<std::string>& only);

}  // namespace nncv::jobs
