// What the property tests of the CPU back end share.
#pragma once

#include "graph/build/emitter.h"
#include "tests/support/properties.h"

namespace nncv::test {

int64_t between(int64_t least, int64_t most);
Ints several(int64_t count, int64_t least, int64_t most);
std::string one_of(const Texts& choices);
/// Floats from `least` up to 1.
Tensor noise(const Ints& extents, double least = -1);

/// A line for each node, with its types.
std::string outline(const Graph& graph);

/// Asserts that the CPU gives the reference's outputs, which it returns: with a random vector width and number of
/// threads, and both on a plan's first run and once it is tuned.
Data assert_agreement(const Graph& graph, const Data& inputs);

/// Runs something with each vector width that this processor has.
void on_every_vector_width(const std::function<void()>& work);

}  // namespace nncv::test
