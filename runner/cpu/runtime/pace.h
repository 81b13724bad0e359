#pragma once

#include <array>
#include <cstdint>

namespace nncv::cpu {

/// Finds out by trying whether a program is quicker on all threads or on one. That depends on how far apart the cores
/// are and on who else uses them, which no rule can know. The results are the same either way.
class Pace {
 public:
  /// Whether the next run should keep to one thread.
  [[nodiscard]] bool goes_alone() const;
  void record(double seconds);

 private:
  /// A trial would not repay itself in the first few runs, which may be all.
  int64_t runs_ = -100;
  /// The best of the latest trial, together and alone.
  std::array<double, 2> seconds_ = {};
};

}  // namespace nncv::cpu
