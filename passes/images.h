#pragma once

#include "graph/model.h"

namespace nncv {

struct TurnedImages {
  Graph graph;
  /// The positions of those inputs that were turned.
  Ints inputs;
};

/// Moves the channels to the end in each input that convolutions or pools take as [N, C, H, W], and in each output that
/// they give so. The inputs named in `kept` stay as they are. A graph with no such image is an error.
TurnedImages with_channels_last(Graph core, const Texts& kept);

}  // namespace nncv
