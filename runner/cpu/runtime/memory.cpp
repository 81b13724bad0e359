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

Block Memory::take(int64_t size) {
  constexpr int64_t most_spare = 32 * huge_page;
  size = rounded_up(size, cache_line);
  std::shared_ptr<void> chunk = chunk_.lock();
  taken_ = (chunk ? taken_ : 0) + size;
  if (!chunk || size > end_ - next_) {
    // Each chunk is about as large as all before it. What is never touched of a mapped one costs nothing.
    const bool is_large = taken_ > huge_page;
    const int64_t alignment = is_large ? huge_page : cache_line;
    const int64_t length =
        is_large ? rounded_up(std::min(taken_, size + most_spare), huge_page) + huge_page : taken_ + page;
    chunk_ = chunk = is_large ? in_huge_pages(length) : from_heap(length);
    next_ = static_cast<char*>(chunk.get());
    end_ = next_ + length;
    next_ += -reinterpret_cast<uintptr_t>(next_) % alignment;
  }
  return {chunk, std::exchange(next_, next_ + size)};
}

char* Workspace::reserve(int64_t size) {
  if (size > size_) {
    block_ = nullptr;
    const int64_t roomy = std::max(size, std::exchange(size_, 0) * 3 / 2);
    block_ = Memory().take(roomy);
    size_ = roomy;
  }
  return block_.get();
}

}  // namespace nncv::cpu
