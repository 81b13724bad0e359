#pragma once

#include <memory>
#include <vector>

namespace nncv::cpu {

inline constexpr int64_t cache_line = 64;
constexpr int64_t units_in(int64_t size, int64_t unit) { return (size + unit - 1) / unit; }
constexpr int64_t rounded_up(int64_t size, int64_t unit) { return units_in(size, unit) * unit; }

/// Hands out zeroed blocks, aligned to cache lines, that live as long as it does. A large model's lie in huge pages:
/// they are quicker to fault in, and its weights would not fit the address cache in ordinary ones.
class Memory {
 public:
  char* take(int64_t size);

 private:
  std::vector<std::shared_ptr<void>> chunks_;
  char *next_ = nullptr, *end_ = nullptr;
  int64_t taken_ = 0;
};

}  // namespace nncv::cpu
