// A tensor's storage and rearrangements. tensor_values.cpp converts its elements.
#include "graph/tensors/tensor.h"

#include <cstring>
#include <mutex>

#include "graph/base/limits.h"
#include "graph/tensors/unaligned.h"

namespace nncv {

struct Tensor::Storage {
  std::shared_ptr<const void> owner;
  const void* address = nullptr;
  std::function<Tensor()> load;
  std::once_flag loaded;
  const void* unaligned = nullptr;
};

Tensor::Tensor(DType dtype, Ints extents, std::shared_ptr<Storage> storage)
    : dtype_(dtype), extents_(std::move(extents)), count_(product(extents_)), storage_(std::move(storage)) {
  if (std::ranges::any_of(extents_, [](int64_t extent) { return extent < 0; }))
    fail(code::shape_mismatch, "a tensor cannot have the shape {}", extents_);
  if (count_ > INT64_MAX / size_of(dtype)) fail(code::too_large, "a tensor of shape {} is too large", extents_);
}

Tensor::Tensor(DType dtype, Ints extents) : Tensor(dtype, std::move(extents), std::make_shared<Storage>()) {
  if (byte_count() > limits::memory())
    limits::refuse_memory(fmt::format("a {} tensor of shape {}", dtype, extents_), byte_count());
  if (dtype == DType::string) {
    const auto strings = std::make_shared<std::vector<std::string>>(count_);
    storage_->owner = {strings, strings->data()};
  } else {
    storage_->owner = {std::calloc(std::max<int64_t>(byte_count(), 1), 1), std::free};  // Large blocks come zeroed.
    if (!storage_->owner) throw std::bad_alloc();
  }
  storage_->address = storage_->owner.get();
}

Tensor Tensor::view(DType dtype, Ints extents, std::string_view bytes, std::shared_ptr<const void> owner) {
  Tensor tensor(dtype, std::move(extents), std::make_shared<Storage>(owner, bytes.data()));
  if (tensor.byte_count() != std::ssize(bytes))
    fail(code::damaged_file, "a {} tensor of shape {} takes {} bytes, but {} are stored", dtype, tensor.extents_,
         tensor.byte_count(), bytes.size());
  if (reinterpret_cast<uintptr_t>(bytes.data()) % size_of(dtype) == 0) return tensor;
  tensor = deferred(dtype, tensor.extents_, [dtype, extents = tensor.extents_, bytes, owner = std::move(owner)] {
    Tensor aligned(dtype, extents);
    std::ranges::copy(bytes, aligned.mutable_data<char>());
    return aligned;
  });
  tensor.storage_->unaligned = bytes.data();
  return tensor;
}

template <>
const Unaligned* Tensor::data() const {
  return static_cast<const Unaligned*>(storage_->unaligned != nullptr ? storage_->unaligned : address());
}

Tensor Tensor::deferred(DType dtype, Ints extents, std::function<Tensor()> load) {
  return {dtype, std::move(extents), std::make_shared<Storage>(nullptr, nullptr, std::move(load))};
}

Tensor Tensor::transient() const { return storage_->load ? storage_->load().reshaped(extents_) : *this; }

const void* Tensor::identity() const {
  if (storage_->unaligned != nullptr) return storage_->unaligned;
  return storage_->load ? storage_.get() : storage_->address;
}

bool Tensor::is_sole_holder() const {
  return !storage_->load && storage_.use_count() == 1 && storage_->owner.use_count() == 1;
}

void* Tensor::address() const {
  if (storage_->load) {
    std::call_once(storage_->loaded, [&] {
      const Tensor loaded = storage_->load();
      storage_->address = loaded.address();
      storage_->owner = loaded.storage_;
    });
  }
  return const_cast<void*>(storage_->address);
}

Tensor Tensor::scalar(DType dtype, double value) { return of<double>(dtype, {}, {value}); }
Tensor Tensor::list(const Ints& values) { return of(DType::int64, {std::ssize(values)}, values); }

void Tensor::copy_elements(int64_t to, const Tensor& source, int64_t from, int64_t count) {
  const int64_t size = size_of(dtype_);
  if (dtype_ == DType::string)
    std::copy_n(source.data<std::string>() + from, count, mutable_data<std::string>() + to);
  else
    std::copy_n(source.data<char>() + (from * size), count * size, mutable_data<char>() + (to * size));
}

Tensor Tensor::joined(const std::vector<Tensor>& parts) {
  Tensor whole(parts.front().dtype_, {std::ranges::fold_left(mapped(parts, &Tensor::count), 0, std::plus{})});
  int64_t filled = 0;
  for (const Tensor& part : parts) {
    whole.copy_elements(filled, part.cast(whole.dtype_), 0, part.count_);
    filled += part.count_;
  }
  return whole;
}

Tensor Tensor::reshaped(Ints extents) const {
  if (product(extents) != count_) fail(code::shape_mismatch, "a tensor of shape {} cannot be {}", extents_, extents);
  return {dtype_, std::move(extents), storage_};
}

Tensor Tensor::take(Ints extents, const Ints& positions) const {
  Tensor result(dtype_, std::move(extents));
  const auto take_as = [&]<class T>(T* to) {
    const std::span<const T> from(data<T>(), count_);
    for (int64_t k = 0; k < result.count_; ++k) to[k] = from[positions[k]];
  };
  switch (dtype_ == DType::string ? 0 : size_of(dtype_)) {
    case 0: take_as(result.mutable_data<std::string>()); break;
    case 1: take_as(result.mutable_data<uint8_t>()); break;
    case 2: take_as(result.mutable_data<uint16_t>()); break;
    case 4: take_as(result.mutable_data<uint32_t>()); break;
    case 8: take_as(result.mutable_data<uint64_t>()); break;
    default: take_as(result.mutable_data<std::array<uint64_t, 2>>());
  }
  return result;
}

Tensor Tensor::strided(const Ints& extents, const Ints& strides, int64_t start) const {
  return take(extents, strided_positions(extents, strides, start));
}

Tensor Tensor::transposed(const Ints& order) const {
  return strided(picked(extents_, order), picked(strides_of(extents_), order));
}

Tensor Tensor::broadcast(const Ints& extents) const {
  if (product(extents) == count_) return reshaped(extents);
  return strided(extents, broadcast_strides(extents_, std::ssize(extents)));
}

bool Tensor::operator==(const Tensor& other) const {
  if (dtype_ != other.dtype_ || extents_ != other.extents_) return false;
  if (storage_ == other.storage_) return true;
  return dtype_ == DType::string ? values<std::string>() == other.values<std::string>() : bytes() == other.bytes();
}

Ints strided_positions(const Ints& extents, const Ints& strides, int64_t start) {
  const int64_t count = product(extents), bytes = product(Ints{count, sizeof(int64_t)});
  if (bytes > limits::memory()) limits::refuse_memory(fmt::format("arranging a tensor of shape {}", extents), bytes);
  Ints positions(count, start);
  if (positions.empty()) return positions;
  int64_t filled = 1;
  for (int64_t axis = std::ssize(extents) - 1; axis >= 0; --axis) {
    for (int64_t k = filled; k < filled * extents[axis]; ++k) positions[k] = positions[k - filled] + strides[axis];
    filled *= extents[axis];
  }
  return positions;
}

Ints broadcast_strides(const Ints& from, int64_t rank) {
  Ints strides = strides_of(from);
  for (size_t axis = 0; axis < from.size(); ++axis)
    if (from[axis] == 1) strides[axis] = 0;
  return concat(Ints(rank - from.size(), 0), strides);
}

}  // namespace nncv
