#include "graph/base/diagnostic.h"
#include "tests/runner/cuda/stand_in/stream.h"

namespace nncv::stand_in {
namespace {

/// An address holds the number of its block above these bits, and its offset in them.
constexpr int offset_bits = 36;

std::vector<std::vector<char>> blocks(1);

}  // namespace

Address take_memory(int64_t bytes) {
  if (counts().bytes_in_use + bytes > habits().capacity) return 0;
  counts().bytes_in_use += bytes;
  blocks.emplace_back(bytes, '\xFF');
  return (blocks.size() - 1) << offset_bits;
}

void give_back_memory(Address start) {
  counts().bytes_in_use -= std::ssize(std::exchange(blocks[start >> offset_bits], {}));
}

}  // namespace nncv::stand_in

void* nncv::cuda::host_memory(Address address, int64_t size, int64_t alignment) {
  using namespace stand_in;
  const Address block = address >> offset_bits, offset = address - (block << offset_bits);
  if (block >= blocks.size() || offset + size > blocks[block].size())
    fail(code::internal_error, "the {} bytes at {:#x} are not the device's", size, address);
  if ((offset & (alignment - 1)) != 0) fail(code::internal_error, "{:#x} is not aligned to {}", address, alignment);
  return blocks[block].data() + offset;
}

nncv::stand_in::Controls* nncv_stand_in() {
  static nncv::stand_in::Controls controls;
  return &controls;
}
