#include <cmath>
#include <cstring>

#include "formats/tensors/raw.h"
#include "formats/tflite/stored.h"

namespace nncv::tflite {
namespace {

const std::vector<DType>& types_by_number() {
  using enum DType;
  static const std::vector types = {float32,   float16,   int32,  uint8,   int64,      string, boolean,
                                    int16,     complex64, int8,   float64, complex128, uint64, undefined,
                                    undefined, uint32,    uint16, int4,    bfloat16,   int2,   uint4};
  return types;
}

// A count, an offset for each text and for the end, and then the texts.
Tensor stored_texts(const Ints& extents, const Bytes& bytes) {
  const int64_t count = product(extents), size = std::ssize(bytes.view);
  if (count > (size / 4) - 2) fail(code::damaged_file, "{} texts cannot lie in {} bytes", count, size);
  const Ints offsets =
      Tensor::view(DType::int32, {count + 1}, bytes.view.substr(4, 4 * (count + 1)), bytes.owner).integers();
  if (!std::ranges::is_sorted(offsets) || offsets.front() < 0 || offsets.back() > size)
    fail(code::damaged_file, "a text lies outside its buffer");
  return Tensor::of(DType::string, extents, mapped(iota(0, count), [&](int64_t k) {
                      return std::string(bytes.view.substr(offsets[k], offsets[k + 1] - offsets[k]));
                    }));
}

Ints positions_in(stored::Positions kind, const void* table) {
  const auto values = [&]<class Table>(const Table* list) {
    return list != nullptr ? copy_of<int64_t>(list->values()) : Ints();
  };
  switch (kind) {
    case stored::Positions_Wide: return values(static_cast<const stored::Wide*>(table));
    case stored::Positions_Short: return values(static_cast<const stored::Short*>(table));
    case stored::Positions_Narrow: return values(static_cast<const stored::Narrow*>(table));
    default: return {};
  }
}

/// Where the stored elements lie in the dense tensor. Each level runs through an axis, or through that of a block.
Ints sparse_places(const stored::Sparsity& sparsity, Ints extents) {
  const Ints order = copy_of<int64_t>(sparsity.order());
  const auto levels = tables_in(sparsity.levels());
  Ints strides = strides_of(extents);
  for (const int64_t axis : copy_of<int64_t>(sparsity.blocked_axes())) {
    const int64_t level = std::ranges::find(order, std::ssize(extents)) - order.begin(),
                  block = item_at(levels, level, "level")->size();
    if (block < 1 || item_at(extents, axis, "axis") % block != 0)
      fail(code::damaged_file, "blocks of {} do not fill an axis", block);
    extents[axis] /= block;
    extents.push_back(block);
    strides.push_back(std::exchange(strides[axis], strides[axis] * block));
  }
  if (levels.size() != order.size() || !std::ranges::is_permutation(order, iota(0, std::ssize(extents))))
    fail(code::damaged_file, "its levels are not those of its axes");

  Ints places = {0};
  for (const auto [level, axis] : std::views::zip(levels, order)) {
    const Ints segments = positions_in(level->segments_type(), level->segments()),
               indices = positions_in(level->indices_type(), level->indices());
    if (!std::ranges::is_sorted(segments)) fail(code::damaged_file, "its segments are out of order");
    Ints inner;
    for (int64_t row = 0; row < std::ssize(places); ++row) {
      const bool is_listed = level->is_compressed();
      const int64_t begin = is_listed ? item_at(segments, row, "segment") : 0,
                    end = is_listed ? item_at(segments, row + 1, "segment") : extents[axis];
      if (end - begin > extents[axis]) fail(code::damaged_file, "a row has more elements than its axis");
      for (int64_t k = begin; k < end; ++k) {
        const int64_t index = is_listed ? item_at(indices, k, "index") : k;
        if (index < 0 || index >= extents[axis])
          fail(code::damaged_file, "the index {} lies outside an axis of {}", index, extents[axis]);
        inner.push_back(places[row] + (index * strides[axis]));
      }
    }
    places = std::move(inner);
  }
  return places;
}

Tensor densified(const stored::Sparsity& sparsity, DType dtype, const Ints& extents, const Bytes& bytes) {
  Tensor dense(dtype, extents);
  const Ints places = sparse_places(sparsity, extents);
  const Tensor values = from_raw_data(dtype, {std::ssize(places)}, bytes);
  const int64_t size = size_of(dtype);
  for (int64_t k = 0; k < values.count(); ++k)
    std::memcpy(dense.mutable_data<char>() + (places[k] * size), values.data<char>() + (k * size), size);
  return dense;
}

}  // namespace

DType dtype_of(const stored::Tensor& tensor) {
  const auto number = static_cast<uint8_t>(tensor.type());
  if (number >= types_by_number().size()) fail(code::unsupported, "the type {} is not supported", number);
  return types_by_number()[number];
}

std::optional<int8_t> number_of(DType dtype) {
  const auto found = std::ranges::find(types_by_number(), dtype);
  return found != types_by_number().end() && dtype != DType::undefined
             ? std::optional<int8_t>(found - types_by_number().begin())
             : std::nullopt;
}

std::optional<Quantization> quantization_of(const stored::Tensor& tensor) {
  const stored::Quantization* stated = tensor.quantization();
  if (stated == nullptr || !is_integer(dtype_of(tensor))) return std::nullopt;
  if (stated->details_kind() != 0)
    fail(code::unsupported, "quantization by blocks, or of a custom kind, is not supported");
  Quantization found{copy_of<double>(stated->scales()),
                     Ints(stated->zero_points() != nullptr ? stated->zero_points()->size() : 0), stated->axis()};
  if (found.scales.empty() || found.scales == Reals{0}) return std::nullopt;
  // The list need not be aligned.
  if (!found.zeros.empty())
    std::memcpy(found.zeros.data(), stated->zero_points()->Data(), found.zeros.size() * sizeof(int64_t));
  if (found.zeros.size() <= 1) found.zeros.resize(found.scales.size(), found.zeros.empty() ? 0 : found.zeros[0]);
  if (found.zeros.size() != found.scales.size())
    fail(code::damaged_file, "it has {} scales and {} zero points", found.scales.size(), found.zeros.size());
  // Some files give a bias the axis of its layer's weight.
  if (found.scales.size() == 1 || copy_of<int64_t>(tensor.shape()).size() == 1) found.axis = 0;
  return found;
}

Tensor contents_of(const stored::Tensor& tensor, const Bytes& bytes) {
  const Ints extents = copy_of<int64_t>(tensor.shape());
  const DType dtype = dtype_of(tensor);
  if (dtype == DType::undefined || kind_of(dtype) == Kind::complex)
    fail(code::unsupported, "a constant of this type is not supported");
  if (dtype == DType::string) return stored_texts(extents, bytes);
  return tensor.sparsity() != nullptr ? densified(*tensor.sparsity(), dtype, extents, bytes)
                                      : from_raw_data(dtype, extents, bytes);
}

}  // namespace nncv::tflite
