#include "tests/runner/cuda/stand_in/meaning.h"

#include <cstring>

#include "graph/ops/properties.h"
#include "runner/cpu/cpu.h"

namespace nncv::stand_in {
namespace {

std::span<char> bytes_of(const Stored& stored, Address address) {
  const Layout& layout = stored.layout;
  int64_t last = 0;
  for (int64_t axis = 0; axis < layout.rank(); ++axis) last += (layout.extents[axis] - 1) * layout.strides[axis];
  const int64_t size = (last + 1) * size_of(stored.dtype);
  return {static_cast<char*>(cuda::host_memory(address, size, stored.alignment)), static_cast<size_t>(size)};
}

Tensor read(const Stored& stored, Address address, bool in_tf32) {
  const std::span<char> all = bytes_of(stored, address);
  Tensor floats =
      Tensor::view(stored.dtype, {std::ssize(all) / size_of(stored.dtype)}, {all.data(), all.size()}, nullptr)
          .strided(stored.layout.extents, stored.layout.strides)
          .cast(DType::float32);
  if (!in_tf32) return floats;
  constexpr uint32_t kept_bits = 0xFFFFE000;
  Tensor rounded(DType::float32, floats.extents());
  std::ranges::transform(std::span(floats.data<uint32_t>(), floats.count()), rounded.mutable_data<uint32_t>(),
                         [](uint32_t bits) { return bits & kept_bits; });
  return rounded;
}

void write(const Stored& stored, Address address, const Tensor& values) {
  const Tensor narrowed = values.cast(stored.dtype);
  const int64_t size = size_of(stored.dtype);
  const char* from = narrowed.data<char>();
  for (char* start = bytes_of(stored, address).data();
       const int64_t position : strided_positions(stored.layout.extents, stored.layout.strides))
    std::memcpy(start + (position * size), std::exchange(from, from + size), size);
}

Tensor without_nan(const Tensor& values) {
  return Tensor::of(DType::float32, values.extents(),
                    mapped(values.values<float>(), [](float x) { return std::fmax(x, 0.0F); }));
}

}  // namespace

Value Meaning::input(const Stored& stored) {
  finished_->inputs.push_back(stored);
  return builder_.add_input("", {DType::float32, to_shape(stored.layout.extents)});
}

void Meaning::finish(const Value& y, const Stored& stored, bool has_epilogue, bool applies_relu) {
  if (y.extents() != stored.layout.extents)
    fail(code::internal_error, "a result of {} is described as {}", y.extents(), stored.layout.extents);
  const Graph graph = builder_.finish({applies_relu ? op.emit("Relu", {y}) : y});
  double work = 0;
  for (const Node& node : graph.nodes) work += static_cast<double>(multiply_adds(node).value());
  *finished_ = {finished_->inputs, stored,      cpu::backend(1, Tuning::never).compile(graph), work,
                has_epilogue,      applies_relu};
}

// On an H100, most routines keep NaN through a ReLU without promising it, and some of the fastest do not.
void Meaning::start(const Engine& engine, const std::vector<Address>& operands, Address result,
                    Address workspace) const {
  const bool drops_nan =
      finished_->applies_relu && !engine.promises_nan && (engine.rank == 0 || habits().always_drops_nan);
  const bool in_tf32 = engine.uses_tensor_cores || habits().always_rounds_to_tf32;
  const auto run = [=, meaning = finished_] {
    // A library writes while it still reads, so whatever overlaps its result or its workspace is spoilt first.
    if (engine.workspace_bytes > 0)
      std::memset(cuda::host_memory(workspace, engine.workspace_bytes, 256), -1, engine.workspace_bytes);
    if (meaning->result.layout.is_dense(meaning->result.layout.order()))
      std::ranges::fill(bytes_of(meaning->result, result), -1);
    Data data;
    for (const auto [stored, address] : std::views::zip(meaning->inputs, operands))
      data.emplace_back(read(stored, address, in_tf32 && stored.is_factor));
    const Tensor y = meaning->compute(data, nullptr)[0].tensor();
    write(meaning->result, result, drops_nan ? without_nan(y) : y);
  };

  constexpr double launch = 0.004, step_of_rank = 1e-4;
  const double delay =
      (engine.library == "cudnn" ? habits().cudnn_delay : 0) + (finished_->has_epilogue ? habits().epilogue_delay : 0);
  ++counts().launches;
  counts().calls.emplace_back(engine.library, engine.uses_tensor_cores, finished_->applies_relu);
  enqueue(
      {run,
       launch + delay + (step_of_rank * static_cast<double>(engine.rank)) + (finished_->multiply_adds / engine.speed),
       result});
}

}  // namespace nncv::stand_in
