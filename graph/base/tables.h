// Hash tables. They are flat, since tables of linked entries took a quarter of the time on a long graph.
// Adding an entry may move all others, so no reference to one may be held meanwhile.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "graph/value.h"

namespace nncv {

template <class Key, class T>
using HashMap = boost::unordered_flat_map<Key, T, std::hash<Key>>;
template <class Key>
using HashSet = boost::unordered_flat_set<Key, std::hash<Key>>;

template <class T>
using ValueMap = HashMap<Value, T>;
using ValueSet = HashSet<Value>;

}  // namespace nncv
