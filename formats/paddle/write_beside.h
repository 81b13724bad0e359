#pragma once

#include "formats/files.h"

namespace nncv::paddle {

/// `P.pdmodel` and `P.json` both read `P.pdiparams`. Refuses to move a staged program to `target` if that would change
/// the weights of the other.
void protect_shared_weights(const Path& staged, const Path& target);

}  // namespace nncv::paddle
