#pragma once

#include <memory>
#include <vector>

namespace nncv::cpu {

inline constexpr int64_t cache_line = 64;
constexpr int64_t units_in(int64_t size, int64_t unit) { return (size + unit - 1) / unit; }
constexpr int64_t rounded_up(int64_t size, int64_t unit) { return units_in(size, unit) * unit; }

using Block = std::shared_ptr<char>;

/// Hands out zeroed blocks, aligned to cache lines. A large model's lie in huge pages: they are quicker to fault in,
/// and its weights would not fit the address cache in ordinary ones. Blocks that were taken together are freed
/// together.
class Memory {
 public:
  Block take(int64_t size);

 private:
  std::weak_ptr<void> chunk_;
  char *next_ = nullptr, *end_ = nullptr;
  int64_t taken_ = 0;
};

/// The arena of one caller. All its programs use it, one after another.
class Workspace {
 public:
  /// At least so many bytes. They move when more are asked for.
  char* reserve(int64_t size);

 private:
  Block block_;
  int64_t size_ = 0;
};

}  // namespace nncv::cpu
