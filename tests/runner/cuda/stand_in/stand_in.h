// A card that is not there. The plug-in's own code runs on it: this folder takes the place of CUDA's runtime, and of
// the parts of cuDNN and cuBLAS that need a device. It is meant to be no kinder than a card.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nncv::stand_in {

/// What cards and installations differ in.
struct Habits {
  /// The real cuDNN lists its engines for an H100, or else for a T4.
  bool is_hopper = true;
  int64_t capacity = int64_t{1} << 33;
  /// Added to the time of each of cuDNN's routines, and of each routine with an epilogue.
  double cudnn_delay = 0, epilogue_delay = 0;
  /// Whether all routines, and not only the first that is proposed, turn a NaN into 0 in a ReLU.
  bool always_drops_nan = false;
  /// As NVIDIA_TF32_OVERRIDE=1 does.
  bool always_rounds_to_tf32 = false;
  bool cudnn_is_broken = false;
  /// Which `__syncthreads` of kernels.cu does nothing, counted from 0.
  int removed_barrier = -1;
};

struct Call {
  std::string library;
  bool uses_tensor_cores, applies_relu;
};

struct Counts {
  int64_t uploaded_bytes = 0, downloaded_bytes = 0, launches = 0, replays = 0, timings = 0, bytes_in_use = 0;
  /// The routines that were run, but for those in replays.
  std::vector<Call> calls = {};
};

struct Controls {
  Habits habits;
  Counts counts;
};

}  // namespace nncv::stand_in

extern "C" [[gnu::visibility("default")]] nncv::stand_in::Controls* nncv_stand_in();
