#include "runner/cpu/program.h"

namespace nncv::cpu {
namespace {

// Each buffer takes the lowest gap that fits between those alive with it, which keeps the arena small and warm.
std::vector<std::pair<Buffer*, int64_t>> place(std::vector<Buffer*> buffers) {
  std::ranges::stable_sort(buffers, {}, &Buffer::first_step);
  std::map<int64_t, const Buffer*> alive;
  return mapped(buffers, [&](Buffer* buffer) {
    std::erase_if(alive, [&](const auto& entry) { return entry.second->last_step < buffer->first_step; });
    int64_t offset = 0;
    for (const auto& [start, other] : alive) {
      if (offset + buffer->size <= start) break;
      offset = start + other->size;
    }
    alive[offset] = buffer;
    return std::pair(buffer, offset);
  });
}

}  // namespace

View Program::allocate(DType dtype, const Ints& extents, const Ints& order) {
  const int64_t size = product(Ints{product(extents), size_of(dtype)});
  if (size > INT64_MAX >> 16) fail(code::too_large, "a tensor of shape {} is too large", extents);
  return {&buffers_.emplace_back(rounded_up(std::max<int64_t>(size, 1), cache_line)), dtype, extents,
          strides_in(order, extents)};
}

View Program::hold(Tensor tensor) {
  Tensor& held = held_.emplace_back(std::move(tensor));
  return {&buffers_.emplace_back(0, held.mutable_data<char>()), held.dtype(), held.extents(),
          strides_of(held.extents())};
}

View Program::reserve(int64_t bytes) {
  return {&buffers_.emplace_back(0, memory_.take(bytes)), DType::uint8, {bytes}, {1}};
}

void Program::add_step(const Origin& origin, std::string engine, const std::vector<View>& views,
                       std::function<void()> run) {
  for (const View& view : views) {
    view.buffer->last_step = std::ssize(steps_);
    if (view.buffer->first_step < 0) view.buffer->first_step = view.buffer->last_step;
  }
  steps_.emplace_back(origin, std::move(engine), std::move(run));
}

void Program::finish(std::vector<View> inputs, std::vector<View> outputs) {
  inputs_ = std::move(inputs);
  outputs_ = std::move(outputs);
  for (const View& input : inputs_) input.buffer->first_step = -1;
  for (const View& output : outputs_) output.buffer->last_step = std::ssize(steps_);

  std::vector<Buffer*> in_arena;
  for (Buffer& buffer : buffers_)
    if (buffer.address == nullptr) in_arena.push_back(&buffer);
  const auto offsets = place(in_arena);
  for (const auto& [buffer, offset] : offsets) arena_bytes_ = std::max(arena_bytes_, offset + buffer->size);
  char* base = memory_.take(arena_bytes_);
  for (const auto& [buffer, offset] : offsets) buffer->address = base + offset;
}

Data Program::run(const Data& inputs, Profile* profile) const {
  for (size_t k = 0; k < inputs.size(); ++k) std::ranges::copy(inputs[k].tensor().bytes(), inputs_[k].data<char>());
  for (const Step& step : steps_) {
    try {
      profile == nullptr ? step.run() : profile->time(&step, step.origin, step.engine, step.run);
    } catch (Error& error) {
      error.blame(step.origin);
      throw;
    }
  }
  return mapped(outputs_, [](const View& output) -> Datum {
    Tensor tensor(output.dtype, output.extents);
    std::copy_n(output.data<char>(), tensor.byte_count(), tensor.mutable_data<char>());
    return tensor;
  });
}

}  // namespace nncv::cpu
