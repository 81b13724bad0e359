#pragma once

#include "graph/sizes/dim.h"

namespace nncv::test {

inline const Dim n = Dim::symbol("N"), h = Dim::symbol("H"), w = Dim::symbol("W");

}  // namespace nncv::test
