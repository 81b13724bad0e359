// The messages of Paddle's parameter servers: Fluid 1.x's, and those of 2017. One with an empty datum is just a name.
#pragma once

#include "graph/tensors/datum.h"

namespace nncv::paddle {

std::string encode_fluid_message(const NamedDatum& variable);
NamedDatum decode_fluid_message(const std::string& message);
/// The name that the answer to a request must have.
std::string fluid_reply_name(const std::string& request);

std::string encode_2017_message(const NamedDatum& variable);
NamedDatum decode_2017_message(const std::string& message);
std::string reply_name_2017(const std::string& request);

}  // namespace nncv::paddle
