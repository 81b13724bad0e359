#pragma once

#include <nlohmann/json.hpp>

#include "jobs/page/page.h"

namespace nncv::page {

using Json = nlohmann::json;

/// All that the page's script knows: the file's own nodes, the edges between them, and the blocks that they fold into.
Json facts_of(const Model& model, const std::optional<Measure>& measure);

}  // namespace nncv::page
