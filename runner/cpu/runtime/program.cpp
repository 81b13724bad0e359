#include "runner/cpu/runtime/program.h"

#include "graph/base/arena.h"
#include "graph/base/blame.h"
#include "graph/base/limits.h"
#include "graph/tensors/unaligned.h"

namespace nncv::cpu {
namespace {

// Threads split buffers of one size at the same place.
std::vector<std::vector<Buffer*>> pools_of(const std::vector<Buffer*>& buffers) {
  constexpr int least_alike = 4;
  std::map<int64_t, int> counts;
  for (const Buffer* buffer : buffers) ++counts[buffer->size];
  std::map<std::pair<int64_t, int64_t>, std::vector<Buffer*>> pools;
  for (Buffer* buffer : buffers)
    pools[{buffer->owner, buffer->owner < 0 && counts[buffer->size] >= least_alike ? buffer->size : 0}].push_back(
        buffer);
  return mapped(pools, [](const auto& entry) { return entry.second; });
}

int64_t bytes_for(DType dtype, const Ints& extents) {
  const int64_t size = product(Ints{product(extents), size_of(dtype)});
  if (size > INT64_MAX >> 16) fail(code::too_large, "a tensor of shape {} is too large", extents);
  if (size > limits::memory()) limits::refuse_memory(fmt::format("a {} tensor of shape {}", dtype, extents), size);
  return rounded_up(std::max<int64_t>(size, 1), cache_line);
}

}  // namespace

View Program::add_buffer(Buffer buffer, DType dtype, const Ints& extents) {
  return {{extents, strides_of(extents)}, &buffers_.emplace_back(buffer), dtype};
}

View Program::add_input(DType dtype, const Ints& extents) {
  return inputs_.emplace_back(add_buffer({}, dtype, extents));
}

View Program::allocate(DType dtype, const Ints& extents, const Ints& order) {
  return add_buffer({.size = bytes_for(dtype, extents), .is_in_arena = true}, dtype, extents)
      .with(Layout::dense(extents, order));
}

Views Program::allocate_scratch(int64_t parts, const Ints& extents) {
  return mapped(iota(0, parts), [&](int64_t part) {
    View view = allocate_floats(extents);
    view.buffer->owner = part;
    return view;
  });
}

View Program::hold(Tensor tensor) {
  auto* address = const_cast<char*>(&tensor.data<Unaligned>()->byte);
  View view = add_buffer({.address = address, .is_constant = true}, tensor.dtype(), tensor.extents());
  held_.insert({view.buffer, std::move(tensor)});
  return view;
}

View Program::reserve_floats(const Ints& extents) {
  return add_buffer(
      {.address = blocks_.emplace_back(memory_.take(bytes_for(DType::float32, extents))).get(), .is_constant = true},
      DType::float32, extents);
}

View Program::laid_out(const View& constant, const Ints& recipe, DType dtype, const Ints& extents,
                       const std::function<void(char* elements)>& fill) {
  const Ints layout = concat(concat({constant.start}, constant.extents), constant.strides);
  return hold(resources_.weights->provide({held_.at(constant.buffer), concat(recipe, layout), dtype, extents}, fill));
}

void Program::add_step(const Origin& origin, std::string engine, const Views& views, std::function<void()> run) {
  for (const View& view : views) {
    if (const auto held = held_.find(view.buffer); held != held_.end())
      view.buffer->address = held->second.mutable_data<char>();
    view.buffer->last_step = std::ssize(steps_);
    if (view.buffer->first_step < 0) view.buffer->first_step = view.buffer->last_step;
  }
  steps_.emplace_back(origin, std::move(engine), std::move(run));
}

void Program::finish(Views outputs, bool with_pools) {
  outputs_ = std::move(outputs);
  for (const View& output : outputs_) {
    Buffer& buffer = *output.buffer;
    buffer.last_step = std::ssize(steps_);
    const bool is_whole = output.start == 0 && buffer.size == bytes_for(output.dtype, output.extents);
    if (is_whole && std::exchange(buffer.is_in_arena, false)) results_.push_back(&buffer);
  }

  std::vector<Buffer*> in_arena;
  for (Buffer& buffer : buffers_)
    if (buffer.is_in_arena && buffer.last_step >= 0) in_arena.push_back(&buffer);

  for (const auto& pool : with_pools ? pools_of(in_arena) : std::vector<std::vector<Buffer*>>{in_arena}) {
    const Arena arena(
        mapped(pool, [](const Buffer* buffer) { return Lease{buffer->size, buffer->first_step, buffer->last_step}; }));
    for (size_t k = 0; k < pool.size(); ++k) offsets_.emplace_back(pool[k], arena_bytes_ + arena.offsets[k]);
    arena_bytes_ += arena.bytes;
  }
}

Data Program::run(const Data& inputs, Profile* profile) {
  if (char* base = resources_.arena->reserve(arena_bytes_); base != std::exchange(base_, base))
    for (const auto& [buffer, offset] : offsets_) buffer->address = base + offset;
  const auto owners = mapped(results_, [](Buffer* buffer) {
    std::shared_ptr<void> owner(std::aligned_alloc(cache_line, buffer->size), std::free);
    if (!owner) throw std::bad_alloc();
    buffer->address = static_cast<char*>(owner.get());
    return owner;
  });
  for (size_t k = 0; k < inputs.size(); ++k)
    inputs_[k].buffer->address = const_cast<char*>(inputs[k].tensor().data<char>());
  for (const Step& step : steps_) {
    on_behalf_of(step.origin,
                 [&] { profile == nullptr ? step.run() : profile->time(&step, step.origin, step.engine, step.run); });
  }
  return mapped(outputs_, [&](const View& output) -> Datum {
    const std::string_view bytes(output.data<char>(), output.count() * size_of(output.dtype));
    if (const auto own = std::ranges::find(results_, output.buffer); own != results_.end())
      return Tensor::view(output.dtype, output.extents, bytes, owners[own - results_.begin()]);
    Tensor tensor(output.dtype, output.extents);
    std::ranges::copy(bytes, tensor.mutable_data<char>());
    return tensor;
  });
}

}  // namespace nncv::cpu
