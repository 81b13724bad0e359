#pragma once

#include "runner/cuda/runtime/residents.h"
#include "runner/cuda/runtime/tuner.h"
#include "runner/cuda/runtime/workload.h"

namespace nncv::cuda {

enum class Precision { fp32, tf32, fp16 };

/// A device, and what all the programs of a model share on it.
struct Card {
  Card(std::shared_ptr<Device> opened, Precision asked) : device(std::move(opened)), precision(asked) {}

  std::shared_ptr<Device> device;
  Precision precision;
  Storage storage{*device};
  Residents residents{device, storage};
  Tuner tuner{*device, storage};
  /// Of the first run, until that has been accepted.
  std::optional<Workload> workload = Workload{};
  /// What the user is told when that run ends.
  Diagnostics notes;
};

}  // namespace nncv::cuda
