// Small operations on vectors, shared by shapes, extents and lists of values.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <type_traits>
#include <vector>

namespace nncv {

using Ints = std::vector<int64_t>;

/// The first `count` items, or all if there are fewer.
template <class T>
std::vector<T> first(const std::vector<T>& items, int64_t count) {
  return {items.begin(), items.begin() + std::clamp<int64_t>(count, 0, std::ssize(items))};
}

/// All but the first `count` items.
template <class T>
std::vector<T> drop(const std::vector<T>& items, int64_t count) {
  return {items.begin() + std::clamp<int64_t>(count, 0, std::ssize(items)), items.end()};
}

template <class T>
std::vector<T> last(const std::vector<T>& items, int64_t count) {
  return drop(items, std::ssize(items) - count);
}

template <class T>
std::vector<T> concat(std::vector<T> head, const std::vector<T>& tail) {
  head.insert(head.end(), tail.begin(), tail.end());
  return head;
}

template <class T>
std::vector<T> inserted(std::vector<T> items, int64_t position, const std::type_identity_t<T>& item) {
  items.insert(items.begin() + position, item);
  return items;
}

template <class T>
std::vector<T> erased(std::vector<T> items, int64_t position) {
  items.erase(items.begin() + position);
  return items;
}

template <class T>
std::vector<T> replaced(std::vector<T> items, int64_t position, const std::type_identity_t<T>& item) {
  items[position] = item;
  return items;
}

/// The items at these positions, in that order.
template <class T>
std::vector<T> picked(const std::vector<T>& items, const Ints& positions) {
  std::vector<T> result;
  for (const int64_t position : positions) result.push_back(items[position]);
  return result;
}

template <class Range, class Function>
auto mapped(const Range& items, Function function) {
  std::vector<std::decay_t<std::invoke_result_t<Function&, decltype(*std::begin(items))>>> result;
  result.reserve(std::size(items));
  for (const auto& item : items) result.push_back(std::invoke(function, item));
  return result;
}

/// The items of any container, converted.
template <class T>
std::vector<T> listed(const auto& items) {
  return {items.begin(), items.end()};
}

/// `from`, `from + 1` and so on, up to but without `to`.
inline Ints iota(int64_t from, int64_t to) {
  Ints numbers(std::max<int64_t>(to - from, 0));
  std::ranges::iota(numbers, from);
  return numbers;
}

inline bool all_equal(const Ints& numbers, int64_t value) {
  return std::ranges::count(numbers, value) == std::ssize(numbers);
}

}  // namespace nncv
