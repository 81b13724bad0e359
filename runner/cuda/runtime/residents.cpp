#include "runner/cuda/runtime/residents.h"

#include "graph/base/context.h"
#include "runner/cpu/runtime/threads.h"
#include "runner/machine.h"

namespace nncv::cuda {

Residents::Residents(std::shared_ptr<Device> device, Storage& storage)
    : shore_(std::make_shared<Shore>(std::move(device),
                                     Context::current().threads > 0 ? Context::current().threads : usable_cores())),
      storage_(storage) {}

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

void Residents::put(const Tensor& tensor, Address to) const {
  if (const auto resident = find(tensor)) return shore_->device->copy(*resident->memory, to, tensor.byte_count());
  shore_->upload(tensor.bytes(), to);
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

// CUDA would copy to pinned memory on one thread, which is four times slower than the way from there to the device.
void Residents::Shore::upload(std::string_view bytes, Address to) {
  constexpr int64_t least_share = 1 << 20, most_threads = 8, least_threads = 3;
  const std::scoped_lock lock(mutex);
  const int64_t size = std::ssize(bytes), parts = std::min({size / least_share, threads, most_threads});
  const std::shared_ptr<char> block = parts >= least_threads ? lend_pinned(size) : nullptr;
  if (!block) return device->upload(bytes, to);

  const cpu::ThreadLimit limit(parts);
  cpu::in_threads(parts, [&](int64_t part) {
    const cpu::Share share(size, part, parts);
    std::ranges::copy(bytes.substr(share.begin, share.size()), block.get() + share.begin);
  });
  device->upload({block.get(), bytes.size()}, to);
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
