// State that outlives a run. A variable is an optional input, and some tensor is what the next run takes for it.
#pragma once

#include "graph/model.h"

namespace nncv {

struct Variable {
  std::string input, next;
};

std::vector<Variable> variables_of(const Model& model);

}  // namespace nncv
