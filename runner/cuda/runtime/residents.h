#pragma once

#include <mutex>

#include "runner/backend.h"
#include "runner/cuda/runtime/storage.h"

namespace nncv::cuda {

/// Results that stay on the device until the host reads them. To the rest of nncv they are tensors like any other, so
/// they pass from one plan to the next, round a loop or back into a decoder without crossing over.
class Residents {
 public:
  Residents(std::shared_ptr<Device> device, Storage& storage);

  /// A copy of what lies at an address. `step` and `name` say whose download it would be in a profile.
  Tensor keep(Address from, DType dtype, const Ints& extents, const void* step, std::string name);
  /// Marks one that the caller of a run is likelier to hand back than to read.
  void expect_back(const Tensor& tensor);
  [[nodiscard]] bool holds(const Tensor& tensor) const { return find(tensor) != nullptr; }
  /// Puts any tensor at an address.
  void put(const Tensor& tensor, Address to) const;
  /// The same in the host's memory.
  Data on_host(const Data& data, Profile* profile) const;
  /// For the outputs of a whole run: those that are expected back stay.
  Data handed_out(const Data& outputs, Profile* profile) const;

 private:
  /// Where tensors cross over. A tensor may be read on any thread, and outlive its model.
  struct Shore {
    std::shared_ptr<Device> device;
    int64_t threads;
    std::mutex mutex = {};
    std::vector<std::pair<int64_t, std::shared_ptr<char>>> pinned = {};

    void upload(std::string_view bytes, Address to);
    Tensor download(Address from, DType dtype, const Ints& extents);
    std::shared_ptr<char> lend_pinned(int64_t bytes);
  };

  struct Resident {
    Memory memory;
    const void* step;
    std::string name;
    bool is_expected_back = false;
  };

  [[nodiscard]] std::shared_ptr<Resident> find(const Tensor& tensor) const;
  Datum fetched(const Datum& datum, bool unless_expected_back, Profile* profile) const;

  std::shared_ptr<Shore> shore_;
  Storage& storage_;
  std::unordered_map<const void*, std::weak_ptr<Resident>> by_identity_;
  size_t size_to_tidy_at_ = 0;
};

}  // namespace nncv::cuda
