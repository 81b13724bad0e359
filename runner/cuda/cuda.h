#pragma once

#include "runner/backend.h"

namespace nncv::cuda {

class Device;

/// Hears what the user should know of a run that succeeds.
using Listener = std::function<void(const Diagnostic&)>;

/// The back end for an NVIDIA GPU, or an error that says why there is none. What it does not take runs on `host`.
Backend backend(int card, std::string_view precision, Backend host, Listener listener = {});
/// The same on any device.
Backend backend(std::shared_ptr<Device> device, std::string_view precision, Backend host, Listener listener = {});

/// The ops that the GPU takes, at least in their usual forms.
std::vector<std::string_view> accelerated_ops();

}  // namespace nncv::cuda
