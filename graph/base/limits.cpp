#include "graph/base/limits.h"

#include <array>
#include <utility>

#include "graph/base/context.h"
#include "graph/base/diagnostic.h"

namespace nncv::limits {
namespace {

int64_t& left_of(Work work) {
  thread_local std::array<int64_t, 3> left = {INT64_MAX, INT64_MAX, INT64_MAX};
  return left[std::to_underlying(work)];
}

}  // namespace

void expect_rank(int64_t axes, const std::string& tensor) {
  if (axes <= rank) return;
  fail(code::too_large, "{} has {} axes, but the most is {}", tensor.empty() ? "a tensor" : '"' + tensor + '"', axes,
       rank);
}

int64_t memory() { return Context::current().memory; }

void refuse_memory(const std::string& what, int64_t bytes) {
  constexpr double mebibyte = 1 << 20;
  fail(code::too_large, "{} takes {:.1f} MiB, but the limit on memory is {:.1f} MiB; --max-memory sets it", what,
       static_cast<double>(bytes) / mebibyte, static_cast<double>(memory()) / mebibyte);
}

Allowance::Allowance(Work work, int64_t amount) : work_(work), left_before_(std::exchange(left_of(work), amount)) {}
Allowance::~Allowance() { left_of(work_) = left_before_; }
bool Allowance::spend(Work work, int64_t amount) { return (left_of(work) -= amount) >= 0; }

}  // namespace nncv::limits
