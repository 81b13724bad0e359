#include "tests/runner/cuda/device/test_device.h"

#include <cmath>
#include <cstring>

#include "graph/build/emitter.h"
#include "reference/reference.h"
#include "runner/plan.h"

namespace nncv::test {
namespace {

using namespace cuda;

constexpr int64_t workspace_bytes = 300;

/// A library's view of a tensor.
struct Stored {
  DType dtype;
  Layout layout;
  int64_t alignment = library_alignment;

  [[nodiscard]] std::span<char> bytes(Address address) const {
    int64_t last = 0;
    for (int64_t axis = 0; axis < layout.rank(); ++axis) last += (layout.extents[axis] - 1) * layout.strides[axis];
    const int64_t size = (last + 1) * size_of(dtype);
    return {static_cast<char*>(host_memory(address, size, alignment)), static_cast<size_t>(size)};
  }

  [[nodiscard]] Tensor read(Address address) const {
    const std::span<char> all = bytes(address);
    return Tensor::view(dtype, {std::ssize(all) / size_of(dtype)}, {all.data(), all.size()}, nullptr)
        .strided(layout.extents, layout.strides)
        .cast(DType::float32);
  }

  void write(Address address, const Tensor& values) const {
    const Tensor stored = values.cast(dtype).broadcast(layout.extents);
    const int64_t size = size_of(dtype);
    const char* from = stored.data<char>();
    for (char* start = bytes(address).data();
         const int64_t position : strided_positions(layout.extents, layout.strides))
      std::memcpy(start + (position * size), std::exchange(from, from + size), size);
  }
};

/// A routine's meaning, in core ops.
class Meaning {
 public:
  Value input(Address Arguments::* argument, const Stored& stored) {
    inputs_.emplace_back(argument, stored);
    return builder_.add_input("", {DType::float32, to_shape(stored.layout.extents)});
  }

  std::function<void(const Arguments&)> finish(Value y, const Epilogue& epilogue, const Stored& result,
                                               const Ints& bias) {
    if (y.extents() != result.layout.extents)
      fail(code::device_failure, "a result of {} is described as {}", y.extents(), result.layout.extents);
    if (epilogue.adds_bias)
      y = op.add(y, input(&Arguments::bias, {result.dtype, Layout::dense(bias, row_major(std::ssize(bias)))}));
    if (epilogue.adds_residual) y = op.add(y, input(&Arguments::residual, result));
    if (epilogue.applies_relu) y = op.emit("Relu", {y});

    // A library writes while it still reads, so whatever overlaps its result or its workspace is spoilt first.
    return [result, inputs = inputs_, run = plan_interpretation(builder_.finish({y}))](const Arguments& at) {
      std::memset(host_memory(at.workspace, workspace_bytes, 256), -1, workspace_bytes);
      result.write(at.y, Tensor::scalar(DType::float32, NAN));
      const Data data = mapped(inputs, [&](const auto& entry) { return Datum(entry.second.read(at.*entry.first)); });
      result.write(at.y, run(data, nullptr)[0].tensor());
    };
  }

 private:
  Builder builder_{reference::evaluate};
  std::vector<std::pair<Address Arguments::*, Stored>> inputs_;

 public:
  Emitter op{builder_, {}};
};

std::function<void(const Arguments&)> meaning_of(const ImageOp& op) {
  Meaning meaning;
  Values inputs = {meaning.input(&Arguments::x, {op.dtype, op.layout(op.x)})};
  Attributes attributes = {{"strides", op.strides}, {"dilations", op.dilations}, {"pads", concat(op.pads, op.pads)}};
  std::string name = op.mode == ImageOp::Mode::maximum ? "MaxPool" : "AveragePool";
  if (op.is_pool()) {
    attributes.emplace_back("kernel_shape", op.weight);
    if (op.mode == ImageOp::Mode::padded_average) attributes.emplace_back("count_include_pad", 1);
  } else {
    inputs.push_back(meaning.input(&Arguments::weight, {op.dtype, op.layout(op.weight)}));
    name = op.mode == ImageOp::Mode::convolve ? "Conv" : "ConvTranspose";
    attributes.emplace_back("group", (name == "Conv" ? op.x : op.y)[1] / op.weight[1]);
  }
  if (name == "ConvTranspose") {
    attributes.emplace_back("output_padding", mapped(iota(0, std::ssize(op.pads)), [&](int64_t axis) {
                              const int64_t reach = (op.weight[axis + 2] - 1) * op.dilations[axis];
                              return (op.y[axis + 2] + (2 * op.pads[axis]) - reach - 1) % op.strides[axis];
                            }));
  }
  return meaning.finish(meaning.op.emit(name, inputs, attributes), op.epilogue, {op.dtype, op.layout(op.y)}, op.bias());
}

std::function<void(const Arguments&)> meaning_of(const Product& product) {
  const auto stored = [&](const Matrix& matrix) {
    const int64_t size = size_of(product.dtype);
    if (matrix.column_stride < matrix.rows || (matrix.column_stride * size % matrix.alignment) != 0 ||
        (matrix.batch_stride * size % matrix.alignment) != 0)
      fail(code::device_failure, "a matrix's columns overlap, or are not aligned as it says");
    const Layout layout{{product.batch, matrix.rows, matrix.columns}, {matrix.batch_stride, 1, matrix.column_stride}};
    return Stored{product.dtype, matrix.is_transposed ? layout.transposed({0, 2, 1}) : layout, matrix.alignment};
  };
  if (product.y.is_transposed || product.epilogue.applies_relu)
    fail(code::device_failure, "the plug-in cannot do that");
  Meaning meaning;
  const Value weight = meaning.input(&Arguments::weight, stored(product.weight));
  const Value x = meaning.input(&Arguments::x, stored(product.x));
  return meaning.finish(meaning.op.matmul(weight, x), product.epilogue, stored(product.y), {product.y.rows, 1});
}

}  // namespace

Memory TestDevice::allocate(int64_t bytes) {
  wait();
  if (counts_->bytes_in_use + bytes > habits_.capacity) fail(code::device_failure, "the device has too little memory");
  counts_->bytes_in_use += bytes;
  const Memory block = allocate_on_host(bytes);
  return {block.get(), [block, bytes, counts = counts_](const Address*) { counts->bytes_in_use -= bytes; }};
}

void TestDevice::upload(std::string_view from, Address to) {
  wait();
  ++counts_->uploads;
  counts_->uploaded_bytes += std::ssize(from);
  std::ranges::copy(from, static_cast<char*>(host_memory(to, std::ssize(from), 1)));
}

void TestDevice::download(Address from, std::span<char> to) {
  wait();
  ++counts_->downloads;
  std::memcpy(to.data(), host_memory(from, std::ssize(to), 1), to.size());
}

void TestDevice::launch(const Launch& kernel) {
  start([kernel] { run_on_host(kernel); });
}

std::optional<Routine> TestDevice::prepare(const ImageOp& op) {
  if (libraries_ != nullptr) libraries_->check_image_op(op);
  if (!(op.is_pool() ? habits_.pools : habits_.convolves)) return std::nullopt;
  return routine("cudnn", op.epilogue, meaning_of(op));
}

std::optional<Routine> TestDevice::prepare(const Product& product) {
  if (libraries_ != nullptr) libraries_->check_product(product);
  return habits_.multiplies ? routine("cublas", product.epilogue, meaning_of(product)) : std::nullopt;
}

std::optional<Routine> TestDevice::routine(const std::string& name, const Epilogue& epilogue,
                                           const std::function<void(const Arguments&)>& work) {
  const bool is_fused = epilogue != Epilogue{};
  if (is_fused && !habits_.fuses) return std::nullopt;
  return Routine{name, workspace_bytes, is_fused ? habits_.fused_milliseconds : 0,
                 [this, work](const Arguments& at) { start([work, at] { work(at); }); }};
}

void TestDevice::start(const std::function<void()>& work) {
  ++counts_->launches;
  recording_ ? recording_->push_back(work) : work();
}

std::function<void()> TestDevice::record(const std::function<void()>& work) {
  recording_.emplace();
  work();
  return [steps = *std::exchange(recording_, std::nullopt), counts = counts_] {
    ++counts->replays;
    for (const auto& step : steps) step();
  };
}

void TestDevice::wait() {
  if (recording_) fail(code::device_failure, "only launches can be recorded");
}

}  // namespace nncv::test
