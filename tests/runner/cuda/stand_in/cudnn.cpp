// The real cuDNN checks each graph, and lists its engines for a card that is only described. The linker sends the
// plug-in's calls here first, to be noted, and to keep from cuDNN those that need a device.
#include <dlfcn.h>

#include "tests/runner/cuda/stand_in/descriptor.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
extern "C" {
decltype(cudnnBackendCreateDescriptor) __real_cudnnBackendCreateDescriptor, __wrap_cudnnBackendCreateDescriptor;
decltype(cudnnBackendDestroyDescriptor) __real_cudnnBackendDestroyDescriptor, __wrap_cudnnBackendDestroyDescriptor;
decltype(cudnnBackendSetAttribute) __real_cudnnBackendSetAttribute, __wrap_cudnnBackendSetAttribute;
decltype(cudnnBackendGetAttribute) __real_cudnnBackendGetAttribute, __wrap_cudnnBackendGetAttribute;
decltype(cudnnBackendFinalize) __real_cudnnBackendFinalize, __wrap_cudnnBackendFinalize;
}

struct cudnnContext {};

namespace nncv::stand_in {
namespace {

std::map<cudnnBackendDescriptor_t, std::shared_ptr<Descriptor>> noted;

/// The H100's figures are those that cuDNN gave on one.
cudnnBackendDescriptor_t described_card() {
  static std::map<bool, cudnnBackendDescriptor_t> cards;
  const bool is_hopper = habits().is_hopper;
  if (cards.contains(is_hopper)) return cards[is_hopper];
  // cuDNN wants a driver even so.
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) dlopen(NNCV_DRIVER_STUB, RTLD_LAZY);
  const std::string json = fmt::format(
      R"({{"deviceVer":{},"multiProcessorCount":{},"maxSharedMemoryPerBlockOptin":{},"maxThreadsPerSM":{},"l2CacheSize":{},)"
      R"("maxGridSize":[2147483647,65535,65535],"maxBlockSize":[1024,1024,64],"regsPerBlock":65536,"warpSize":32,)"
      R"("maxSharedMemoryPerBlock":49152,"reservedSharedMemoryPerBlock":1024,"maxRegistersPerSM":65536,)"
      R"("maxCtasPerSM":32,"maxThreadsPerBlock":1024,"pciDeviceId":6,"isTccDriver":0,"supportCoopLaunch":1,)"
      R"("totalGlobalMem":85017493504,"smClockRateKHz":1980000,"memClockRateKHz":2619000,"cudaDeviceId":0,)"
      R"("driverVer":13000,"deviceName":"{}"}})",
      is_hopper ? 900 : 750, is_hopper ? 132 : 40, is_hopper ? 232448 : 65536, is_hopper ? 2048 : 1024,
      is_hopper ? 50 << 20 : 4 << 20, is_hopper ? "NVIDIA H100 80GB HBM3" : "Tesla T4");
  cudnnBackendDescriptor_t& card = cards[is_hopper];
  __real_cudnnBackendCreateDescriptor(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR, &card);
  __real_cudnnBackendSetAttribute(card, CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, std::ssize(json),
                                  json.data());
  __real_cudnnBackendFinalize(card);
  return card;
}

/// Zeros where cuDNN gives fewer values.
template <class T, size_t most = 1>
std::array<T, most> ask(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                        cudnnBackendAttributeType_t type, T initial = {}) {
  std::array<T, most> values;
  values.fill(initial);
  int64_t count = 0;
  __real_cudnnBackendGetAttribute(descriptor, name, type, most, &count, values.data());
  return values;
}

// Engine 0 is a plain loop, some tens of times slower than the others.
Engine engine_of(cudnnBackendDescriptor_t configuration, int64_t rank) {
  cudnnBackendDescriptor_t engine = nullptr;
  __real_cudnnBackendCreateDescriptor(CUDNN_BACKEND_ENGINE_DESCRIPTOR, &engine);
  ask(configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, engine);
  const auto notes = ask<int, CUDNN_NUMERICAL_NOTE_TYPE_COUNT>(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                                               CUDNN_TYPE_NUMERICAL_NOTE, -1);
  const bool is_plain_loop = ask<int64_t>(engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64)[0] == 0;
  __real_cudnnBackendDestroyDescriptor(engine);
  const bool uses_tensor_cores = std::ranges::contains(notes, CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
  return {"cudnn",
          uses_tensor_cores,
          std::ranges::contains(notes, CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP),
          rank,
          (uses_tensor_cores ? speed_of_tensor_cores : speed_of_floats) / (is_plain_loop ? 30 : 1),
          ask<int64_t>(configuration, CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE, CUDNN_TYPE_INT64)[0]};
}

int64_t size_of_value(cudnnBackendAttributeType_t type) {
  if (type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR || type == CUDNN_TYPE_DOUBLE) return 8;
  return type == CUDNN_TYPE_BOOLEAN || type == CUDNN_TYPE_CHAR ? 1 : 4;
}

bool needs_device(const Descriptor& descriptor) {
  return descriptor.type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR ||
         descriptor.type == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR;
}

}  // namespace
}  // namespace nncv::stand_in

using namespace nncv::stand_in;

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  described_card();
  *handle = new cudnnContext;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t, cudaStream_t) { return CUDNN_STATUS_SUCCESS; }

cudnnStatus_t cudnnGetStream(cudnnHandle_t, cudaStream_t* stream) {
  *stream = nullptr;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t __wrap_cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type, cudnnBackendDescriptor_t* made) {
  const cudnnStatus_t status = __real_cudnnBackendCreateDescriptor(type, made);
  noted[*made] = std::make_shared<Descriptor>(type);
  return status;
}

cudnnStatus_t __wrap_cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  noted.erase(descriptor);
  return __real_cudnnBackendDestroyDescriptor(descriptor);
}

cudnnStatus_t __wrap_cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                                              cudnnBackendAttributeType_t type, int64_t count, const void* values) {
  Descriptor& note = *noted.at(descriptor);
  if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    for (cudnnBackendDescriptor_t part : std::span(static_cast<const cudnnBackendDescriptor_t*>(values), count))
      note.parts[name].push_back(noted.at(part));
  } else {
    note.bytes[name].assign(static_cast<const char*>(values), count * size_of_value(type));
  }
  if (type == CUDNN_TYPE_HANDLE || needs_device(note)) return CUDNN_STATUS_SUCCESS;
  return __real_cudnnBackendSetAttribute(descriptor, name, type, count, values);
}

cudnnStatus_t __wrap_cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  Descriptor& note = *noted.at(descriptor);
  if (needs_device(note))
    return habits().cudnn_is_broken ? CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED : CUDNN_STATUS_SUCCESS;
  if (note.type == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR) note.graph = std::make_shared<CudnnGraph>(note);
  if (note.type == CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR) {
    cudnnBackendDescriptor_t card = described_card();
    __real_cudnnBackendSetAttribute(descriptor, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                                    &card);
  }
  return __real_cudnnBackendFinalize(descriptor);
}

cudnnStatus_t __wrap_cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                                              cudnnBackendAttributeType_t type, int64_t most, int64_t* count,
                                              void* values) {
  const Descriptor& note = *noted.at(descriptor);
  if (name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE) {
    *static_cast<int64_t*>(values) = note.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).engine.workspace_bytes;
    return CUDNN_STATUS_SUCCESS;
  }
  const cudnnStatus_t status = __real_cudnnBackendGetAttribute(descriptor, name, type, most, count, values);
  if (name != CUDNN_ATTR_ENGINEHEUR_RESULTS || status != CUDNN_STATUS_SUCCESS) return status;
  // The list of fallbacks comes after the heuristic's.
  const int64_t first_rank = note.list<int>(CUDNN_ATTR_ENGINEHEUR_MODE).at(0) == CUDNN_HEUR_MODE_FALLBACK ? 20 : 0;
  for (int64_t k = 0; k < std::min(most, *count); ++k) {
    cudnnBackendDescriptor_t configuration = static_cast<cudnnBackendDescriptor_t*>(values)[k];
    noted.at(configuration)->graph = note.part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH).graph;
    noted.at(configuration)->engine = engine_of(configuration, first_rank + k);
  }
  return status;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t, cudnnBackendDescriptor_t plan, cudnnBackendDescriptor_t arguments) {
  const Descriptor& configuration = noted.at(plan)->part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
  configuration.graph->start(configuration.engine, *noted.at(arguments));
  return CUDNN_STATUS_SUCCESS;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
