// A device that needs no GPU. It runs the very kernels that a GPU runs, a thread at a time, and does the libraries'
// work with the reference back end. Its addresses are no pointers, and every access to its memory is checked.
#pragma once

#include "runner/cuda/device.h"

namespace nncv::test {

class TestDevice : public cuda::Device {
 public:
  /// What cards and the libraries' versions differ in.
  struct Habits {
    bool multiplies = true, convolves = true, pools = true, fuses = true;
    /// What a routine with an epilogue claims to take. All others take no time.
    double fused_milliseconds = 0;
    int64_t capacity = int64_t{1} << 33;
  };

  struct Counts {
    int64_t uploads = 0, uploaded_bytes = 0, downloads = 0, launches = 0, replays = 0, bytes_in_use = 0;
  };

  /// The real libraries check each description, if their plug-in is given.
  explicit TestDevice(const Habits& habits, const cuda::Plugin* libraries = nullptr)
      : habits_(habits), libraries_(libraries) {}

  [[nodiscard]] const Counts& counts() const { return *counts_; }

  cuda::Memory allocate(int64_t bytes) override;
  void upload(std::string_view from, cuda::Address to) override;
  void download(cuda::Address from, std::span<char> to) override;
  void launch(const cuda::Launch& kernel) override;
  std::optional<cuda::Routine> prepare(const cuda::ImageOp& op) override;
  std::optional<cuda::Routine> prepare(const cuda::Product& product) override;
  std::function<void()> record(const std::function<void()>& work) override;
  void wait() override;

 private:
  std::optional<cuda::Routine> routine(const std::string& name, const cuda::Epilogue& epilogue,
                                       const std::function<void(const cuda::Arguments&)>& work);
  void start(const std::function<void()>& work);

  Habits habits_;
  const cuda::Plugin* libraries_;
  std::shared_ptr<Counts> counts_ = std::make_shared<Counts>();
  std::optional<std::vector<std::function<void()>>> recording_;
};

/// Runs all of a kernel's threads on the host.
void run_on_host(const cuda::Launch& launch);
/// Fresh memory for kernels on the host, in which every float is NaN.
cuda::Memory allocate_on_host(int64_t bytes);

}  // namespace nncv::test
