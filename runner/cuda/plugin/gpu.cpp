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

class Gpu : public Device {
 public:
  explicit Gpu(int card) : stream_(card) {}

  Memory allocate(int64_t bytes) override { return stream_.allocate(bytes); }

  // From memory that is not pinned, this returns once CUDA has its own copy of the bytes.
  void upload(std::string_view from, Address to) override {
    check(cudaMemcpyAsync(pointer(to), from.data(), from.size(), cudaMemcpyHostToDevice, stream_.use()), "send data");
  }

  void download(Address from, std::span<char> to) override {
    check(cudaMemcpyAsync(to.data(), pointer(from), to.size(), cudaMemcpyDeviceToHost, stream_.use()), "fetch data");
    wait();
  }

  void launch(const Launch& kernel) override { check(start_kernel(kernel, stream_.use()), "start a kernel"); }

  std::optional<Routine> prepare(const ImageOp& op) override {
    if (!cudnn_) cudnn_.emplace(stream_);
    return cudnn_->prepare(op);
  }

  std::optional<Routine> prepare(const Product& product) override {
    if (!cublas_) cublas_.emplace(stream_);
    return cublas_->prepare(product);
  }

  std::function<void()> record(const std::function<void()>& work) override {
    const Owned<cudaGraph_t> graph = capture(work);
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0), "prepare a graph");
    return [owned = Owned<cudaGraphExec_t>(executable, cudaGraphExecDestroy), stream = stream_] {
      check(cudaGraphLaunch(owned.get(), stream.use()), "start a graph");
    };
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
  std::optional<Cudnn> cudnn_;
  std::optional<Cublas> cublas_;
};

std::shared_ptr<Device> open_gpu(int card) {
  // It would let cuBLAS and cuDNN round float32 products, whatever --precision says.
  unsetenv("NVIDIA_TF32_OVERRIDE");
  expect_whole_cudnn();
  return std::make_shared<Gpu>(card);
}

constexpr Plugin plugin = {
    .open = open_gpu,
    .check_image_op = Cudnn::check_description,
    .check_product = Cublas::check_description,
};

}  // namespace
}  // namespace nncv::cuda

const void* nncv_plugin(int version) { return version == nncv::cuda::Plugin::version ? &nncv::cuda::plugin : nullptr; }
