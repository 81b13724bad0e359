#pragma once

#include <chrono>
#include <memory>

#include "cli/command.h"

namespace nncv::cli {

/// A bar on the error stream, if that is a terminal. It appears only once work has taken a while, and leaves nothing
/// behind.
class Progress {
 public:
  explicit Progress(const Console& console);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// `what` says what is counted, as in "records". With no share there is only the count.
  void show(std::string_view what, int64_t count, std::optional<double> share);

 private:
  struct Bar;
  std::unique_ptr<Bar> bar_;
};

}  // namespace nncv::cli
