// The usual answers to which axes of its first input an op mixes.
#pragma once

#include "graph/model.h"

namespace nncv::mixes {

Ints nothing(const Node& node);
Ints all_axes(const Node& node);
Ints all_but_first(const Node& node);
/// Those after the batch and the channels.
Ints spatial_axes(const Node& node);
Ints last_axis(const Node& node);
Ints last_two_axes(const Node& node);
/// That of the attribute `axis`, or all if there is none.
Ints its_axis(const Node& node);
/// Those that the second input lists, or all if that is not known.
Ints listed_axes(const Node& node);

}  // namespace nncv::mixes
