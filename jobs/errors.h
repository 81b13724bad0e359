#pragma once

#include <functional>

#include "graph/base/diagnostic.h"

namespace nncv {

inline constexpr auto bug_notice = "this is a bug in nncv, not a fault of the model; please report it";

/// Turns whatever a step throws into diagnostics. What no part of nncv meant to throw is an internal error.
Diagnostics errors_of(const std::function<void()>& step);

}  // namespace nncv
