#include "runner/cpu/runtime/weight_store.h"

#include "graph/base/limits.h"
#include "graph/base/mapped_pages.h"

namespace nncv::cpu {

Tensor WeightStore::provide(const Order& order, const std::function<void(char* elements)>& fill) {
  const auto& [source, recipe, dtype, extents] = order;
  const int64_t size = product(Ints{product(extents), size_of(dtype)});
  if (size > limits::memory()) limits::refuse_memory(fmt::format("a {} tensor of shape {}", dtype, extents), size);

  const std::scoped_lock lock(mutex_);
  if (entries_.size() > 2 * count_when_swept_) {
    std::erase_if(entries_, [](const auto& known) { return known.second.expired(); });
    count_when_swept_ = entries_.size();
  }
  std::weak_ptr<const Entry>& known = entries_[{source.identity(), concat(recipe, extents)}];
  std::shared_ptr<const Entry> entry = known.lock();
  if (!entry) {
    entry = std::make_shared<const Entry>(source, memory_.take(size));
    fill(entry->elements.get());
    release_pages({static_cast<const char*>(source.identity()), static_cast<size_t>(source.byte_count())});
    known = entry;
  }
  return Tensor::view(dtype, extents, {entry->elements.get(), static_cast<size_t>(size)}, entry);
}

}  // namespace nncv::cpu
