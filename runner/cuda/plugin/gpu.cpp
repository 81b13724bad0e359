// The device that is a real GPU, and the plug-in's entry point.
#include <dlfcn.h>

#include <array>
#include <climits>
#include <filesystem>

#include "runner/cuda/plugin/kernels.h"
#include "runner/cuda/plugin/libraries.h"
#include "runner/plugin.h"

namespace nncv::cuda {
namespace {

// cuDNN loads its parts when it needs them, and without one would only seem to have no engine for any convolution.
void expect_whole_cudnn() {
  const std::shared_ptr<void> library(dlopen("libcudnn.so.9", RTLD_LAZY), dlclose);
  std::array<char, PATH_MAX> folder{};
  dlinfo(library.get(), RTLD_DI_ORIGIN, folder.data());
  for (const char* part : {"graph", "heuristic", "engines_precompiled", "engines_runtime_compiled"})
    if (const std::string file = fmt::format("{}/libcudnn_{}.so.9", folder.data(), part);
        !std::filesystem::exists(file))
      fail(code::device_failure, "cuDNN is not whole: {} is missing", file);
}

/// Too little memory is for the caller to mend.
bool is_granted(cudaError_t status) {
  if (status != cudaErrorMemoryAllocation) check(status, "allocate memory");
  cudaGetLastError();  // Else the next kernel would be blamed for it.
  return status == cudaSuccess;
}

/// It keeps what is given back, or else each wait would return that to the driver.
Owned<cudaMemPool_t> new_pool(int card) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = card;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "make a pool of memory");
  Owned<cudaMemPool_t> owned(pool, cudaMemPoolDestroy);
  uint64_t most_kept = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &most_kept), "make a pool of memory");
  return owned;
}

Owned<cudaEvent_t> new_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "make a timer");
  return {event, cudaEventDestroy};
}

class Gpu : public Device {
 public:
  explicit Gpu(int card) : stream_(card), pool_(new_pool(card)) {}

  // Both ways of freeing let the work that may still use the memory end first.
  Memory allocate(int64_t bytes, Lifetime lifetime) override {
    cudaStream_t queue = stream_.use();
    const bool is_brief = lifetime == Lifetime::brief;
    const size_t size = std::max<int64_t>(bytes, 1);
    void* start = nullptr;
    if (!is_granted(is_brief ? cudaMallocFromPoolAsync(&start, size, pool_.get(), queue) : cudaMalloc(&start, size)))
      return nullptr;
    return {new Address(reinterpret_cast<Address>(start)), [=, stream = stream_, pool = pool_](const Address* address) {
              cudaSetDevice(stream.card());
              is_brief ? cudaFreeAsync(start, queue) : cudaFree(start);
              delete address;
            }};
  }

  int64_t free_bytes() override {
    std::ignore = stream_.use();
    size_t free = 0, total = 0;
    check(cudaMemGetInfo(&free, &total), "count its memory");
    return static_cast<int64_t>(free);
  }

  std::shared_ptr<char> allocate_pinned(int64_t bytes) override {
    std::ignore = stream_.use();
    void* start = nullptr;
    return is_granted(cudaMallocHost(&start, bytes)) ? std::shared_ptr<char>(static_cast<char*>(start), cudaFreeHost)
                                                     : nullptr;
  }

  // CUDA takes its own copy of ordinary memory at once, but reads pinned memory only when the stream gets there.
  void upload(std::string_view from, Address to) override {
    check(cudaMemcpyAsync(pointer(to), from.data(), from.size(), cudaMemcpyHostToDevice, stream_.use()), "send data");
    cudaPointerAttributes source{};
    check(cudaPointerGetAttributes(&source, from.data()), "send data");
    if (source.type != cudaMemoryTypeUnregistered) wait();
  }

  void download(Address from, std::span<char> to) override {
    check(cudaMemcpyAsync(to.data(), pointer(from), to.size(), cudaMemcpyDeviceToHost, stream_.use()), "fetch data");
    wait();
  }

  void copy(Address from, Address to, int64_t bytes) override {
    check(cudaMemcpyAsync(pointer(to), pointer(from), bytes, cudaMemcpyDeviceToDevice, stream_.use()), "copy data");
  }

  void launch(const Launch& kernel) override { check(start_kernel(kernel, stream_.use()), "start a kernel"); }

  std::vector<Proposal> propose(const Operation& operation) override {
    const bool multiplies = std::holds_alternative<Product>(operation.work);
    Library& library = multiplies ? cublas_ : cudnn_;
    if (!library) library = multiplies ? start_cublas(stream_) : start_cudnn(stream_);
    return library(operation);
  }

  std::function<void()> record(const std::function<void()>& work) override {
    const Owned<cudaGraph_t> graph = capture(work);
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0), "prepare a graph");
    return [owned = Owned<cudaGraphExec_t>(executable, cudaGraphExecDestroy), stream = stream_] {
      check(cudaGraphLaunch(owned.get(), stream.use()), "start a graph");
    };
  }

  double milliseconds_of(const std::function<void()>& work) override {
    check(cudaEventRecord(before_.get(), stream_.use()), "start a timer");
    work();
    check(cudaEventRecord(after_.get(), stream_.use()), "stop a timer");
    check(cudaEventSynchronize(after_.get()), "finish its work");
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, before_.get(), after_.get()), "read a timer");
    return milliseconds;
  }

  void wait() override { check(cudaStreamSynchronize(stream_.use()), "finish its work"); }

 private:
  // The capture is ended after an error too, or the stream would be of no more use.
  Owned<cudaGraph_t> capture(const std::function<void()>& work) {
    cudaStream_t stream = stream_.use();
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "record a graph");
    std::exception_ptr error;
    try {
      work();
    } catch (...) {
      error = std::current_exception();
    }
    cudaGraph_t graph = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream, &graph);
    Owned<cudaGraph_t> owned = graph != nullptr ? Owned<cudaGraph_t>(graph, cudaGraphDestroy) : nullptr;
    if (error) std::rethrow_exception(error);
    check(status, "record a graph");
    return owned;
  }

  Stream stream_;
  Owned<cudaMemPool_t> pool_;
  Owned<cudaEvent_t> before_ = new_event(), after_ = new_event();
  Library cudnn_, cublas_;
};

std::shared_ptr<Device> open_gpu(int card) {
  // With it, the libraries would round float32 products whatever --precision says, and fail every trial.
  unsetenv("NVIDIA_TF32_OVERRIDE");
  expect_whole_cudnn();
  return std::make_shared<Gpu>(card);
}

constexpr Plugin plugin = {.open = open_gpu};

}  // namespace
}  // namespace nncv::cuda

const void* nncv_plugin(int version) { return version == nncv::cuda::Plugin::version ? &nncv::cuda::plugin : nullptr; }
