#pragma once

#include "graph/model.h"

namespace nncv::paddle {

/// A ProgramDesc as Paddle's `program_to_code` prints it.
std::string program_to_code(const Model& model);

}  // namespace nncv::paddle
