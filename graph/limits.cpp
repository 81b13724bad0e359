#include "graph/limits.h"

#include <atomic>

#include "graph/diagnostic.h"

namespace nncv::limits {
namespace {

std::atomic<int64_t> most_bytes = INT64_MAX;

}  // namespace

int64_t memory() { return most_bytes; }
void set_memory(int64_t bytes) { most_bytes = bytes; }

void refuse_memory(const std::string& what, int64_t bytes) {
  constexpr double mebibyte = 1 << 20;
  fail(code::too_large, "{} takes {:.1f} MiB, but the limit on memory is {:.1f} MiB; --max-memory sets it", what,
       static_cast<double>(bytes) / mebibyte, static_cast<double>(memory()) / mebibyte);
}

}  // namespace nncv::limits
