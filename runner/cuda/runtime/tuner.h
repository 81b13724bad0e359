#pragma once

#include <expected>

#include "runner/cuda/runtime/storage.h"

namespace nncv::cuda {

/// Chooses among the libraries' routines, and takes none that has not passed its trial.
class Tuner {
 public:
  /// One of several operations that lead to the same result, and the time of the steps that it needs besides.
  struct Option {
    Operation operation;
    double extra_milliseconds = 0;
  };

  struct Choice {
    size_t option;
    Routine routine;
  };

  /// Without a choice, the library's last complaint.
  using Outcome = std::expected<Choice, std::string>;

  Tuner(Device& device, Storage& storage) : device_(device), storage_(storage) {}

  /// The fastest. Sizes that are near those of an earlier choice follow it, and are not timed.
  Outcome choose(const std::vector<Option>& options);

 private:
  struct Candidate {
    std::string name;
    Routine routine;
    double milliseconds = 0;
  };
  using Found = std::expected<Candidate, std::string>;

  Outcome choose_anew(const std::vector<Option>& options);
  Found first_sound(const Operation& operation, std::string_view favourite);
  Found fastest_sound(const Operation& operation, double to_beat);

  Device& device_;
  Storage& storage_;
  std::map<std::vector<Operation>, Outcome> outcomes_;
  /// The option and the proposal that won, by rough sizes.
  std::map<std::vector<Operation>, std::pair<size_t, std::string>> precedents_;
};

}  // namespace nncv::cuda
