#include "runner/cuda/plugin/stream.h"

namespace nncv::cuda {
namespace {

constexpr int64_t megabyte = 1 << 20;

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

// CUDA's own words are the same for a missing driver and for an old one.
void expect_card(int card) {
  int driver = 0, count = 0;
  check(cudaDriverGetVersion(&driver), "ask for the driver");
  if (driver == 0) fail(code::device_failure, "no NVIDIA driver is installed: libcuda.so.1 cannot be loaded");

  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver)
    fail(code::device_failure, "the NVIDIA driver is for CUDA {}, but nncv needs one for CUDA {}", version_text(driver),
         version_text(CUDART_VERSION));
  if (status == cudaErrorNoDevice) fail(code::device_failure, "the NVIDIA driver finds no GPU");
  check(status, "use the driver");
  if (card >= count) fail(code::device_failure, "there is no card cuda:{}; the last one is cuda:{}", card, count - 1);
}

Owned<cudaEvent_t> new_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "make a timer");
  return {event, cudaEventDestroy};
}

}  // namespace

void check(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Else the next kernel would be blamed for it.
  fail(code::device_failure, "CUDA cannot {}: {}", doing, cudaGetErrorString(status));
}

Stream::Stream(int card) : card_(card) {
  expect_card(card);
  check(cudaSetDevice(card), "open the GPU");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
  stream_ = {stream, cudaStreamDestroy};
}

cudaStream_t Stream::use() const {
  check(cudaSetDevice(card_), "open the GPU");
  return stream_.get();
}

int64_t Stream::free_bytes() const {
  std::ignore = use();
  size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total), "count its memory");
  return static_cast<int64_t>(free);
}

Memory Stream::allocate(int64_t bytes) const {
  std::ignore = use();
  void* start = nullptr;
  const cudaError_t status = cudaMalloc(&start, std::max<int64_t>(bytes, 1));
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    fail(code::device_failure, "the GPU has too little memory: {} MB more are needed, and {} MB are free",
         (bytes + megabyte - 1) / megabyte, free_bytes() / megabyte);
  }
  check(status, "allocate memory");
  // cudaFree waits for the work that may still use it.
  return {new Address(reinterpret_cast<Address>(start)), [](const Address* address) {
            cudaFree(pointer(*address));
            delete address;
          }};
}

Memory Stream::scratch(int64_t bytes) const {
  Memory memory = allocate(bytes);
  check(cudaMemsetAsync(pointer(*memory), 0, bytes, use()), "clear memory");
  return memory;
}

// The first round, which loads the kernel, is never the fastest.
std::optional<double> Stream::milliseconds_of(const std::function<bool()>& start) const {
  constexpr int rounds = 4;
  const Owned<cudaEvent_t> before = new_event(), after = new_event();
  float least = INFINITY;
  for (int round = 0; round < rounds; ++round) {
    check(cudaEventRecord(before.get(), use()), "start a timer");
    if (!start()) {
      cudaGetLastError();
      return std::nullopt;
    }
    check(cudaEventRecord(after.get(), use()), "stop a timer");
    check(cudaEventSynchronize(after.get()), "try a routine out");
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, before.get(), after.get()), "read a timer");
    least = std::min(least, milliseconds);
  }
  return least;
}

}  // namespace nncv::cuda
