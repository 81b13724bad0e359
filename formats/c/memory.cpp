#include "formats/c/memory.h"

#include "formats/c/c.h"
#include "graph/base/arena.h"

namespace nncv::c {
namespace {

DType pool_of(const Value& value) { return value.dtype() == DType::boolean ? DType::uint8 : value.dtype(); }

}  // namespace

Memory::Memory(const Graph& calls) {
  ValueMap<int64_t> last_calls;
  for (int64_t k = 0; k < std::ssize(calls.nodes); ++k)
    for (const Value& value : concat(calls.nodes[k].inputs, calls.nodes[k].outputs)) last_calls[value] = k;
  for (const Value& output : calls.outputs) last_calls[output] = INT64_MAX;

  for (int64_t k = 0; k < std::ssize(calls.nodes); ++k) {
    for (const Value& value : calls.nodes[k].outputs) {
      if (!value || indices_.contains(value)) continue;
      const auto reused = dying_buffer(calls.nodes[k], k);
      if (!reused) buffers_.emplace_back(pool_of(value), product(value.extents()), k);
      indices_[value] = reused.value_or(buffers_.size() - 1);
      Buffer& buffer = buffers_[indices_[value]];
      buffer.last_call = last_calls[value];
      if (buffer.last_call == INT64_MAX) buffer.output = value;
    }
  }
  for (const Buffer& buffer : buffers_)
    if (!buffer.output && !std::ranges::contains(pools_, buffer.dtype, &Pool::dtype)) place(buffer.dtype);
  std::ranges::stable_sort(pools_, std::greater{}, [](const Pool& pool) { return size_of(pool.dtype); });
}

std::optional<size_t> Memory::dying_buffer(const Node& call, int64_t index) const {
  if (!AttributeReader(call.attributes).flag(works_in_place)) return std::nullopt;
  const Value& result = call.outputs[0];
  for (const Value& input : call.inputs) {
    if (!indices_.contains(input)) continue;
    const Buffer& buffer = buffers_[indices_.at(input)];
    if (buffer.last_call == index && buffer.dtype == pool_of(result) && buffer.count == product(result.extents()))
      return indices_.at(input);
  }
  return std::nullopt;
}

void Memory::place(DType dtype) {
  std::vector<Buffer*> pooled;
  for (Buffer& buffer : buffers_)
    if (!buffer.output && buffer.dtype == dtype) pooled.push_back(&buffer);
  const int64_t width = size_of(dtype);
  const Arena arena(mapped(pooled, [&](const Buffer* buffer) {
    return Lease{buffer->count * width, buffer->first_call, buffer->last_call};
  }));
  for (size_t k = 0; k < pooled.size(); ++k) pooled[k]->offset = arena.offsets[k] / width;
  pools_.emplace_back(dtype, arena.bytes / width);
}

int64_t Memory::byte_count() const {
  if (pools_.empty()) return 0;
  int64_t bytes = 0;
  for (const Pool& pool : pools_) bytes += pool.count * size_of(pool.dtype);
  const int64_t alignment = size_of(pools_[0].dtype);
  return (bytes + alignment - 1) / alignment * alignment;
}

}  // namespace nncv::c
