// CUDA's runtime, as far as the plug-in and cudnn-frontend call it.
#include <cuda_runtime_api.h>

#include <cstring>
#include <deque>

#include "graph/base/diagnostic.h"
#include "tests/runner/cuda/stand_in/stream.h"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// performance-no-int-to-ptr)
struct CUstream_st {};
struct CUmemPoolHandle_st {};
struct CUevent_st {
  double time = 0;
};
struct CUgraph_st {
  std::vector<nncv::stand_in::Work> steps;
};
struct CUgraphExec_st : CUgraph_st {};

namespace nncv::stand_in {
namespace {

std::deque<Work> queue;
std::unique_ptr<CUgraph_st> recording;
double now = 0;
std::map<const char*, size_t, std::greater<>> pinned;
/// As on a card, a kernel's fault is met by the next wait.
std::string fault;

// Nothing can tell whether a result that is replaced at once was made, so timing a routine costs no runs.
void schedule(Work work) {
  now += work.milliseconds;
  if (work.replaces != 0 && !queue.empty() && queue.back().replaces == work.replaces) queue.pop_back();
  queue.push_back(std::move(work));
}

cudaError_t drain() try {
  if (recording) return cudaErrorStreamCaptureUnsupported;
  for (; !queue.empty(); queue.pop_front()) queue.front().run();
  return cudaSuccess;
} catch (const Error& error) {
  queue.clear();
  fault = error.what();
  return cudaErrorIllegalAddress;
}

bool is_pinned(const void* place) {
  const auto block = pinned.lower_bound(static_cast<const char*>(place));
  return block != pinned.end() && place < block->first + block->second;
}

template <class Handle>
cudaError_t create(Handle** handle) {
  *handle = new Handle;
  return cudaSuccess;
}

cudaError_t destroy(auto* handle) {
  delete handle;
  return cudaSuccess;
}

template <class Result>
cudaError_t answer(Result* result, std::type_identity_t<Result> value) {
  *result = value;
  return cudaSuccess;
}

char* on_device(const void* place, size_t bytes) {
  return static_cast<char*>(cuda::host_memory(address_of(place), bytes, 1));
}

}  // namespace

void enqueue(Work work) { recording ? recording->steps.push_back(std::move(work)) : schedule(std::move(work)); }

}  // namespace nncv::stand_in

using namespace nncv::stand_in;

cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* card) { return answer(card, 0); }
cudaError_t cudaSetDevice(int) { return cudaSuccess; }
cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  if (attribute == cudaDevAttrComputeCapabilityMajor) return answer(value, habits().is_hopper ? 9 : 7);
  if (attribute == cudaDevAttrComputeCapabilityMinor) return answer(value, habits().is_hopper ? 0 : 5);
  return cudaErrorInvalidValue;
}

const char* cudaGetErrorString(cudaError_t status) {
  if (status == cudaErrorStreamCaptureUnsupported) return "this is not permitted while a graph is recorded";
  return status == cudaErrorIllegalAddress ? fault.c_str() : "an argument is wrong";
}

cudaError_t cudaMalloc(void** start, size_t bytes) {
  if (recording) return cudaErrorStreamCaptureUnsupported;
  *start = reinterpret_cast<void*>(take_memory(bytes));
  return *start != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void* start) {
  // The plug-in frees in destructors, where it cannot look at errors.
  const cudaError_t status = drain();
  if (status == cudaErrorStreamCaptureUnsupported) std::terminate();
  if (status != cudaSuccess) enqueue({[cause = fault] { nncv::fail(nncv::code::internal_error, "{}", cause); }});
  give_back_memory(address_of(start));
  return status;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps*) { return create(pool); }
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return drain(), destroy(pool); }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }
cudaError_t cudaMallocFromPoolAsync(void** start, size_t bytes, cudaMemPool_t, cudaStream_t) {
  return cudaMalloc(start, bytes);
}

cudaError_t cudaFreeAsync(void* start, cudaStream_t) {
  enqueue({[start] { give_back_memory(address_of(start)); }, 0});
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** start, size_t bytes) {
  char* block = new char[bytes];
  pinned.emplace(block, bytes);
  return answer(start, block);
}

cudaError_t cudaFreeHost(void* start) {
  pinned.erase(static_cast<char*>(start));
  delete[] static_cast<char*>(start);
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *total = habits().capacity;
  return answer(free, habits().capacity - counts().bytes_in_use);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* place) {
  return answer(&attributes->type, is_pinned(place) ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t) {
  if (kind == cudaMemcpyDeviceToDevice) {
    enqueue({[=] { std::memcpy(on_device(to, bytes), on_device(from, bytes), bytes); }});
    return cudaSuccess;
  }
  if (recording) return cudaErrorStreamCaptureUnsupported;
  if (kind == cudaMemcpyDeviceToHost) {
    counts().downloaded_bytes += bytes;
    enqueue({[=] { std::memcpy(to, on_device(from, bytes), bytes); }});
    return is_pinned(to) ? cudaSuccess : drain();
  }
  counts().uploaded_bytes += bytes;
  const auto staged = is_pinned(from) ? nullptr : std::make_shared<std::string>(static_cast<const char*>(from), bytes);
  enqueue({[=] { std::memcpy(on_device(to, bytes), staged ? staged->data() : from, bytes); }});
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) { return create(stream); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy(stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return drain(); }

cudaError_t cudaEventCreate(cudaEvent_t* event) { return create(event); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) { return answer(&event->time, now); }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return recording ? cudaErrorStreamCaptureUnsupported : cudaSuccess; }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t before, cudaEvent_t after) {
  ++counts().timings;
  return answer(milliseconds, static_cast<float>(after->time - before->time));
}

cudaError_t cudaStreamBeginCapture(cudaStream_t, cudaStreamCaptureMode) {
  if (recording) return cudaErrorStreamCaptureUnsupported;
  recording = std::make_unique<CUgraph_st>();
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t* graph) { return answer(graph, recording.release()); }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) { return destroy(graph); }

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long) {
  return answer(executable, new CUgraphExec_st{*graph});
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t) {
  ++counts().replays;
  for (const Work& step : graph->steps) enqueue(step);
  return cudaSuccess;
}

// The frontend asks so as to tie its plans to a recording, which the plug-in's own routines outlive.
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t, cudaStreamCaptureStatus* status, unsigned long long*, cudaGraph_t*,
                                     const cudaGraphNode_t**, const cudaGraphEdgeData**, size_t*) {
  return answer(status, cudaStreamCaptureStatusNone);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// performance-no-int-to-ptr)
