// All that nncv asks of a GPU. The plug-in does it with CUDA, cuDNN and cuBLAS.
#pragma once

#include <span>

#include "runner/cuda/kernels/launch.h"
#include "runner/cuda/operation.h"

namespace nncv::cuda {

/// Device memory, which is freed with its last copy. It starts at a multiple of 256 bytes.
using Memory = std::shared_ptr<const Address>;

inline int64_t padded_to_block(int64_t bytes) { return (bytes + 255) / 256 * 256; }

/// Brief memory comes from a pool, without waiting for the device.
enum class Lifetime { lasting, brief };

/// One card and one stream: work runs in the order in which it is given, and may still run when a call returns.
/// A failure is an error with the code `device_failure`.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// Null if there is not so much.
  virtual Memory allocate(int64_t bytes, Lifetime lifetime) = 0;
  virtual int64_t free_bytes() = 0;
  /// Memory of the host into which the device writes by itself, several times faster. Null if there is not so much.
  virtual std::shared_ptr<char> allocate_pinned(int64_t bytes) = 0;

  /// Both are done with the host's memory when they return.
  virtual void upload(std::string_view from, Address to) = 0;
  virtual void download(Address from, std::span<char> to) = 0;
  virtual void copy(Address from, Address to, int64_t bytes) = 0;

  virtual void launch(const Launch& kernel) = 0;
  /// What the library expects to be fastest comes first. None claims to be less exact than was asked.
  virtual std::vector<Proposal> propose(const Operation& operation) = 0;

  /// Records the launches and routines of `work` without running them, and returns what runs them all at once.
  virtual std::function<void()> record(const std::function<void()>& work) = 0;
  /// By the device's clock.
  virtual double milliseconds_of(const std::function<void()>& work) = 0;
  virtual void wait() = 0;
};

/// What the plug-in's entry point gives.
struct Plugin {
  /// To be raised with any change to this file, to operation.h or to a kernel's parameters.
  static constexpr int version = 2;
  std::shared_ptr<Device> (*open)(int card);
};

}  // namespace nncv::cuda
