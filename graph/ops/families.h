// The core ops, a file for each family.
#pragma once

#include <array>

#include "graph/ops/inference.h"

namespace nncv::ops {

Ops attention();
Ops containers();
Ops control_flow();
Ops convolution();
Ops creation();
Ops elementwise();
Ops estimators();
Ops exchange();
Ops indexing();
Ops layout();
Ops lookup();
Ops matrix();
Ops normalization();
Ops pooling();
Ops quantization();
Ops random();
Ops recurrent();
Ops reduction();
Ops resampling();
Ops reshaping();
Ops sampling();
Ops selection();
Ops signal();
Ops text();
Ops unfolding();

inline constexpr std::array families{
    attention,  containers, control_flow, convolution,   creation, elementwise,  estimators, exchange,  indexing,
    layout,     lookup,     matrix,       normalization, pooling,  quantization, random,     recurrent, reduction,
    resampling, reshaping,  sampling,     selection,     signal,   text,         unfolding,
};

}  // namespace nncv::ops
