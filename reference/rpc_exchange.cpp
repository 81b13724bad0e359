#include "reference/rpc_exchange.h"

#include <utility>

namespace nncv::rpc {
namespace {

thread_local Exchange* newest = nullptr;

[[noreturn]] void refuse_without_network() {
  fail(code::unsupported, "this op talks to another process, which only `nncv run --endpoint HOST:PORT` lets it do");
}

}  // namespace

Exchange::Exchange() : outer_(std::exchange(newest, this)) {}
Exchange::~Exchange() { newest = outer_; }

Exchange& Exchange::current() {
  if (newest == nullptr) refuse_without_network();
  return *newest;
}

void Exchange::send(const std::string&, const Tensor&) { refuse_without_network(); }
Tensor Exchange::receive(const std::string&) { refuse_without_network(); }
void Exchange::end_sending() { refuse_without_network(); }
void Exchange::end_receiving() { refuse_without_network(); }
// NOLINTNEXTLINE(performance-unnecessary-value-param): overrides keep it.
void Exchange::serve(Service) { refuse_without_network(); }

bool fits(const Tensor& tensor, const Type& type) {
  const auto may_be = [](const Dim& size, int64_t extent) { return !size.is_constant() || size == extent; };
  return (type.dtype == DType::undefined || type.dtype == tensor.dtype()) &&
         (!type.shape || std::ranges::equal(*type.shape, tensor.extents(), may_be));
}

}  // namespace nncv::rpc
