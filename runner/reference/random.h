#pragma once

#include <cstdint>

namespace nncv::reference {

/// Starts the stream anew that this thread's random ops draw from, unless they have a seed of their own.
void seed_draws(uint64_t seed);

}  // namespace nncv::reference
