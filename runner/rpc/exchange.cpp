#include "runner/rpc/exchange.h"

#include <utility>

namespace nncv::rpc {
namespace {

thread_local Exchange* newest = nullptr;

[[noreturn]] void refuse() {
  fail(code::unsupported, "this op talks to another process, which only `nncv run --endpoint HOST:PORT` lets it do");
}

}  // namespace

Exchange::Exchange() : outer_(std::exchange(newest, this)) {}
Exchange::~Exchange() { newest = outer_; }

Exchange& Exchange::current() {
  if (newest == nullptr) refuse();
  return *newest;
}

void Exchange::send(const std::string&, const Tensor&) { refuse(); }
Tensor Exchange::receive(const std::string&) { refuse(); }
void Exchange::end_sending() { refuse(); }
void Exchange::end_receiving() { refuse(); }
void Exchange::serve(Service) { refuse(); }  // NOLINT(performance-unnecessary-value-param): overrides keep it.

bool fits(const Tensor& tensor, const Type& type) {
  const auto may_be = [](const Dim& size, int64_t extent) { return !size.is_constant() || size == extent; };
  return (type.dtype == DType::undefined || type.dtype == tensor.dtype()) &&
         (!type.shape || std::ranges::equal(*type.shape, tensor.extents(), may_be));
}

}  // namespace nncv::rpc
