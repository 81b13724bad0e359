#pragma once

#include <nlohmann/json.hpp>

#include "cli/command.h"

namespace nncv::cli {

using Json = nlohmann::ordered_json;

/// Names in a model need not be UTF-8, but JSON must be.
inline void print_json(const Console& console, const Json& json) {
  console.out << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace nncv::cli
