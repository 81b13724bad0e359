#include "formats/c/arena.h"

#include "formats/c/c.h"

namespace nncv::c {
namespace {

DType pool_of(const Value& value) { return value.dtype() == DType::boolean ? DType::uint8 : value.dtype(); }

/// Finds the buffers that live at a call, without looking at the others. It is a segment tree over the calls.
class Lifetimes {
 public:
  explicit Lifetimes(int64_t call_count) : call_count_(call_count), spans_(2 * call_count) {}

  void add(int64_t buffer, int64_t first_call, int64_t last_call) {
    for (int64_t from = call_count_ + first_call, to = call_count_ + last_call + 1; from < to; from /= 2, to /= 2) {
      if (from % 2 == 1) spans_[from++].push_back(buffer);
      if (to % 2 == 1) spans_[--to].push_back(buffer);
    }
  }

  [[nodiscard]] Ints at(int64_t call) const {
    Ints buffers;
    for (int64_t span = call_count_ + call; span > 0; span /= 2) buffers = concat(std::move(buffers), spans_[span]);
    return buffers;
  }

 private:
  int64_t call_count_;
  std::vector<Ints> spans_;
};

}  // namespace

Arena::Arena(const Graph& calls) {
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
    if (!buffer.output && !std::ranges::contains(pools_, buffer.dtype, &Pool::dtype))
      place(buffer.dtype, std::ssize(calls.nodes));
  std::ranges::stable_sort(pools_, std::greater{}, [](const Pool& pool) { return size_of(pool.dtype); });
}

std::optional<size_t> Arena::dying_buffer(const Node& call, int64_t index) const {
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

// The largest buffers go first, each into the lowest gap among those that live at the same time.
void Arena::place(DType dtype, int64_t call_count) {
  Ints waiting = iota(0, std::ssize(buffers_));
  std::erase_if(waiting, [&](int64_t k) { return buffers_[k].output || buffers_[k].dtype != dtype; });
  std::ranges::stable_sort(waiting, std::greater{}, [&](int64_t k) { return buffers_[k].count; });

  Pool& pool = pools_.emplace_back(dtype, 0);
  Lifetimes lifetimes(call_count);
  std::set<int64_t> placed;
  for (const int64_t k : waiting) {
    Buffer& buffer = buffers_[k];
    Ints others = lifetimes.at(buffer.first_call);
    for (auto later = placed.upper_bound(k); later != placed.end() && buffers_[*later].first_call <= buffer.last_call;
         ++later)
      others.push_back(*later);
    std::ranges::sort(others, {}, [&](int64_t other) { return buffers_[other].offset; });
    for (const int64_t other : others) {
      if (buffer.offset + buffer.count <= buffers_[other].offset) break;
      buffer.offset = std::max(buffer.offset, buffers_[other].offset + buffers_[other].count);
    }
    placed.insert(k);
    lifetimes.add(k, buffer.first_call, buffer.last_call);
    pool.count = std::max(pool.count, buffer.offset + buffer.count);
  }
}

int64_t Arena::byte_count() const {
  if (pools_.empty()) return 0;
  int64_t bytes = 0;
  for (const Pool& pool : pools_) bytes += pool.count * size_of(pool.dtype);
  const int64_t alignment = size_of(pools_[0].dtype);
  return (bytes + alignment - 1) / alignment * alignment;
}

}  // namespace nncv::c
