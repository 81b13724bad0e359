#include "runner/cuda/runtime/storage.h"

#include "runner/cuda/runtime/view.h"

namespace nncv::cuda {
namespace {

bool is_same(const Weight& a, const Weight& b) {
  const auto form = [](const Weight& weight) {
    return std::tuple(weight.tensor.dtype(), weight.tensor.extents(), weight.order, weight.dtype);
  };
  return form(a) == form(b) && (a.tensor.identity() == b.tensor.identity() || a.tensor.bytes() == b.tensor.bytes());
}

}  // namespace

Memory Storage::allocate(int64_t bytes, Lifetime lifetime) {
  if (Memory memory = device_.allocate(bytes, lifetime)) return memory;
  for (const std::weak_ptr<Belongings>& tenant : tenants_)
    if (const auto belongings = tenant.lock(); belongings && belongings.get() != served_) *belongings = {};
  if (Memory memory = device_.allocate(bytes, lifetime)) return memory;

  constexpr int64_t megabyte = 1 << 20;
  fail(code::device_failure, "the GPU has too little memory: {} MB more are needed, and {} MB are free",
       (bytes + megabyte - 1) / megabyte, device_.free_bytes() / megabyte);
}

Memory Storage::hold(const Weight& weight) {
  constexpr size_t glance = 4096;
  const size_t key = std::hash<std::string_view>{}(weight.tensor.bytes().substr(0, glance));
  for (auto [entry, end] = weights_.equal_range(key); entry != end; ++entry) {
    const std::shared_ptr<Held> held = entry->second.lock();
    if (!held || !is_same(held->weight, weight)) continue;
    held->weight = weight;  // The next plan is likelier to have this very tensor.
    return {held, held->memory.get()};
  }
  const auto held = std::make_shared<Held>(weight, sent_up(weight));
  weights_.emplace(key, held);
  return {held, held->memory.get()};
}

// The device rearranges a weight many times faster than the host.
Memory Storage::sent_up(const Weight& weight) {
  const Tensor& tensor = weight.tensor;
  Memory given = allocate(tensor.byte_count());
  device_.upload(tensor.bytes(), *given);
  const Layout wanted = Layout::dense(tensor.extents(), weight.order);
  if (weight.dtype == tensor.dtype() && wanted.is_dense(row_major(tensor.rank()))) return given;

  Memory laid_out = allocate(tensor.count() * size_of(weight.dtype));
  Buffer source{.address = *given}, target{.address = *laid_out};
  const View from{Layout::dense(tensor.extents(), row_major(tensor.rank())), &source, tensor.dtype()};
  const View to{wanted, &target, weight.dtype};
  const Sweep sweep({to, from});
  device_.launch(Map<float>{sweep.chain(to), sweep.operand(from)});
  return laid_out;
}

Address Storage::arena(int64_t bytes) {
  if (arena_ && bytes <= arena_bytes_) return *arena_;
  arena_ = nullptr;
  arena_ = allocate(bytes);
  arena_bytes_ = bytes;
  return *arena_;
}

Memory Storage::scratch(int64_t bytes) {
  if (bytes > arena_bytes_) arena_ = nullptr;
  return arena_ ? arena_ : allocate(bytes);
}

void Storage::serve(const std::shared_ptr<Belongings>& belongings) {
  served_ = belongings.get();
  if (belongings->arena != 0) return;
  std::erase_if(tenants_, [&](const auto& tenant) { return tenant.expired() || tenant.lock() == belongings; });
  std::erase_if(weights_, [](const auto& entry) { return entry.second.expired(); });
  tenants_.push_back(belongings);
}

}  // namespace nncv::cuda
