#pragma once

#include <new>

#include "graph/base/diagnostic.h"

namespace nncv {

/// Does a step of a node's work. Whatever goes wrong in it, a lack of memory too, is an `Error` that names the node.
template <class Step>
void on_behalf_of(const Origin& origin, Step step) try {
  step();
} catch (Error& error) {
  error.blame(origin);
  throw;
} catch (const std::bad_alloc&) {
  throw Error({{Severity::error, code::too_large, "there is not enough memory for it", origin}});
}

}  // namespace nncv
