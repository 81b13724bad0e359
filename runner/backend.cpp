#include "runner/backend.h"

#include <chrono>

namespace nncv {

void Profile::time(const void* step, const Origin& origin, std::string_view engine, const std::function<void()>& work) {
  const auto [position, is_new] = positions_.try_emplace(step, entries_.size());
  const size_t index = position->second;
  if (is_new) entries_.emplace_back(origin, std::string(engine));
  const auto start = std::chrono::steady_clock::now();
  work();
  entries_[index].milliseconds +=
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace nncv
