#pragma once

#include <nlohmann/json.hpp>

#include "cli/command.h"

namespace nncv::cli {

using Json = nlohmann::ordered_json;

/// Names in a model need not be UTF-8, but JSON must be.
inline std::string json_text(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace); }

inline void print_json(const Console& console, const Json& json) { console.out << json_text(json) << '\n'; }

}  // namespace nncv::cli
