#include "runner/cpu/runtime/memory.h"

#include <sys/mman.h>

#include <cstdlib>
#include <utility>

namespace nncv::cpu {

namespace {

constexpr int64_t page = 4 << 10, huge_page = 2 << 20;

std::shared_ptr<void> from_heap(int64_t length) {
  void* chunk = std::calloc(length, 1);
  if (chunk == nullptr) throw std::bad_alloc();
  return {chunk, std::free};
}

std::shared_ptr<void> in_huge_pages(int64_t length) {
  void* chunk = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (chunk == MAP_FAILED) throw std::bad_alloc();
  madvise(chunk, length, MADV_HUGEPAGE);
  return {chunk, [length](void* start) { munmap(start, length); }};
}

}  // namespace

char* Memory::take(int64_t size) {
  size = rounded_up(size, cache_line);
  taken_ += size;
  if (size > end_ - next_) {
    // Each chunk is as large as all before it. What is never touched of a mapped one costs nothing.
    const bool is_large = taken_ > huge_page;
    const int64_t alignment = is_large ? huge_page : cache_line;
    const int64_t length = is_large ? rounded_up(taken_, huge_page) + huge_page : taken_ + page;
    char* chunk = static_cast<char*>(chunks_.emplace_back(is_large ? in_huge_pages(length) : from_heap(length)).get());
    next_ = chunk + (-reinterpret_cast<uintptr_t>(chunk) % alignment);
    end_ = chunk + length;
  }
  return std::exchange(next_, next_ + size);
}

}  // namespace nncv::cpu
