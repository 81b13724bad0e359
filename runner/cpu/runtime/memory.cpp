#include "runner/cpu/runtime/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace nncv::cpu {

char* Memory::take(int64_t size) {
  constexpr int64_t huge_page = 2 << 20;
  size = rounded_up(size, cache_line);
  taken_ += size;
  if (size > end_ - next_) {
    // Each chunk is as large as all before it. What is never touched of it costs nothing.
    const int64_t length = rounded_up(taken_, huge_page) + huge_page;
    void* chunk = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk == MAP_FAILED) throw std::bad_alloc();
    chunks_.emplace_back(chunk, [length](void* start) { munmap(start, length); });
    if (taken_ > huge_page) madvise(chunk, length, MADV_HUGEPAGE);
    next_ = static_cast<char*>(chunk) + (-reinterpret_cast<uintptr_t>(chunk) % huge_page);
    end_ = static_cast<char*>(chunk) + length;
  }
  return std::exchange(next_, next_ + size);
}

}  // namespace nncv::cpu
