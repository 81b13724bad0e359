#include "runner/cuda/runtime/residents.h"

namespace nncv::cuda {

Tensor Residents::keep(Address from, DType dtype, const Ints& extents, const void* step, std::string name) {
  const int64_t bytes = product(extents) * size_of(dtype);
  const auto resident = std::make_shared<Resident>(storage_.allocate(bytes, Lifetime::brief), step, std::move(name));
  shore_->device->copy(from, *resident->memory, bytes);
  Tensor tensor = Tensor::deferred(dtype, extents,
                                   [=, shore = shore_] { return shore->download(*resident->memory, dtype, extents); });

  if (by_identity_.size() > size_to_tidy_at_) {
    std::erase_if(by_identity_, [](const auto& entry) { return entry.second.expired(); });
    size_to_tidy_at_ = 2 * by_identity_.size();
  }
  by_identity_[tensor.identity()] = resident;
  return tensor;
}

std::shared_ptr<Residents::Resident> Residents::find(const Tensor& tensor) const {
  const auto entry = by_identity_.find(tensor.identity());
  return entry == by_identity_.end() ? nullptr : entry->second.lock();
}

void Residents::expect_back(const Tensor& tensor) {
  if (const auto resident = find(tensor)) resident->is_expected_back = true;
}

Memory Residents::memory_of(const Tensor& tensor) const {
  const auto resident = find(tensor);
  return resident ? resident->memory : nullptr;
}

Datum Residents::fetched(const Datum& datum, bool unless_expected_back, Profile* profile) const {
  const auto resident = datum.is<Tensor>() ? find(datum.tensor()) : nullptr;
  if (!resident || (unless_expected_back && resident->is_expected_back)) return datum;
  Datum copy;
  const auto fetch = [&] { copy = datum.tensor().transient(); };
  profile != nullptr ? profile->time(resident->step, {"", resident->name}, "cuda:download", fetch) : fetch();
  return copy;
}

Data Residents::on_host(const Data& data, Profile* profile) const {
  return mapped(data, [&](const Datum& datum) { return fetched(datum, false, profile); });
}

Data Residents::handed_out(const Data& outputs, Profile* profile) const {
  return mapped(outputs, [&](const Datum& datum) { return fetched(datum, true, profile); });
}

Tensor Residents::Shore::download(Address from, DType dtype, const Ints& extents) {
  const std::scoped_lock lock(mutex);
  const int64_t bytes = product(extents) * size_of(dtype);
  const std::shared_ptr<char> block = lend_pinned(bytes);
  Tensor tensor =
      block ? Tensor::view(dtype, extents, std::string_view(block.get(), bytes), block) : Tensor(dtype, extents);
  device->download(from, std::span(tensor.mutable_data<char>(), bytes));
  return tensor;
}

// Pinning takes longer than a download, so a few blocks go round. A caller who keeps results gets ordinary memory.
std::shared_ptr<char> Residents::Shore::lend_pinned(int64_t bytes) {
  constexpr int64_t least_bytes = 64 << 10, most_bytes = 256 << 20;
  constexpr size_t most_blocks = 4;
  if (bytes < least_bytes || bytes > most_bytes) return nullptr;
  const auto is_idle = [](const auto& block) { return block.second.use_count() == 1; };
  for (const auto& block : pinned)
    if (is_idle(block) && block.first >= bytes) return block.second;

  std::erase_if(pinned, is_idle);
  const auto size = static_cast<int64_t>(std::bit_ceil<uint64_t>(bytes));
  std::shared_ptr<char> block = pinned.size() < most_blocks ? device->allocate_pinned(size) : nullptr;
  if (block) pinned.emplace_back(size, block);
  return block;
}

}  // namespace nncv::cuda
