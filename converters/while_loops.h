// Loop and Scan, for formats whose only loop carries a state while a condition holds.
#pragma once

#include "converters/speller.h"

namespace nncv {

/// Gives the format's node. It then gets a subgraph "body" of core ops, which takes the state, and gives the condition
/// and the next state.
using MakeWhile = Node (*)(const Value& starts, const Values& initial, const Values& results);

Values loop_as_while(Speller& op, MakeWhile make_while);
Values scan_as_while(Speller& op, MakeWhile make_while);

}  // namespace nncv
