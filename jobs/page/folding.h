#pragma once

#include "jobs/page/facts.h"
#include "passes/blocks/blocks.h"

namespace nncv::page {

/// An item is a node's number, or a block with a label and items of its own.
using Items = std::vector<Json>;

/// A graph, with an item for each of its steps.
struct Parts {
  Items inputs, items, outputs;
  std::vector<blocks::Step> steps;
};

/// One block, in which none has more items than fit on a screen.
Json folded(const Parts& parts, const std::string& label);

}  // namespace nncv::page
