#include "formats/tensors/raw.h"

#include "graph/base/mapped_pages.h"

namespace nncv {

Tensor from_raw_data(DType dtype, const Ints& extents, const Bytes& bytes) {
  if (bits_of(dtype) >= 8) return Tensor::view(dtype, extents, bytes.view, bytes.owner);
  const int64_t bits = bits_of(dtype), per_byte = 8 / bits, count = product(extents);
  if (std::ssize(bytes.view) != (count / per_byte) + (count % per_byte > 0 ? 1 : 0))
    fail(code::damaged_file, "a {} tensor of shape {} is stored in {} bytes", dtype, extents, bytes.view.size());
  return Tensor::deferred(dtype, extents, [=] {
    // A number is moved to the top of its byte and back, which extends its sign.
    const int spare = 8 - static_cast<int>(bits), mask = kind_of(dtype) == Kind::signed_integer ? -1 : (1 << bits) - 1;
    Tensor spread(dtype, extents);
    auto* to = spread.mutable_data<uint8_t>();
    for (int64_t k = 0, bit = 0; k < count; ++k, bit += bits)
      to[k] = (static_cast<int8_t>(bytes.view[bit >> 3] << (spare - (bit & 7))) >> spare) & mask;
    release_pages(bytes.view);
    return spread;
  });
}

Bytes raw_data_of(const Tensor& tensor) {
  const int64_t bits = bits_of(tensor.dtype());
  if (bits >= 8) return {tensor.bytes(), std::make_shared<Tensor>(tensor)};
  const int64_t per_byte = 8 / bits;
  std::vector<uint8_t> packed((tensor.count() + per_byte - 1) / per_byte);
  for (int64_t k = 0; k < tensor.count(); ++k)
    packed[k / per_byte] |= (tensor.data<uint8_t>()[k] & ((1 << bits) - 1)) << (k % per_byte * bits);
  return Bytes::owning({packed.begin(), packed.end()});
}

}  // namespace nncv
