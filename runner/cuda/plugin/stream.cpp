#include "runner/cuda/plugin/stream.h"

namespace nncv::cuda {
namespace {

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

}  // namespace nncv::cuda
