#pragma once

#include <span>

#include "formats/io/files.h"

namespace nncv::fuzz {

struct Target {
  std::string_view name;
  /// May throw an `Error`, which is a refusal. Anything else that ends it is a fault of nncv's.
  void (*take)(const Bytes& file);
};

std::span<const Target> targets();

}  // namespace nncv::fuzz
