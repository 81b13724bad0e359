#pragma once

#include <cuda_runtime_api.h>

#include "runner/cuda/device.h"

namespace nncv::cuda {

/// Throws an error that says what could not be done, as in "CUDA cannot start a kernel: ...".
void check(cudaError_t status, std::string_view doing);

/// The libraries take device memory as pointers.
inline void* pointer(Address address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Owns a handle of NVIDIA's, which is a pointer.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// A card, and the one stream on which all its work runs.
class Stream {
 public:
  /// Says why, if there is no such card or it cannot be used.
  explicit Stream(int card);

  /// Also makes its card the calling thread's current one, which every call into CUDA and its libraries needs.
  [[nodiscard]] cudaStream_t use() const;

  [[nodiscard]] int card() const { return card_; }

 private:
  int card_;
  Owned<cudaStream_t> stream_;
};

}  // namespace nncv::cuda
