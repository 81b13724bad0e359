#include "runner/cpu/runtime/pace.h"

#include <algorithm>

namespace nncv::cpu {
namespace {

// Each period starts with a trial: a few runs together, then a few alone. The first of each only moves data between
// the caches.
constexpr int64_t period = 256, trial_runs = 3;
// A longer run gains from threads in any case.
constexpr double longest_seconds = 0.002;

}  // namespace

bool Pace::goes_alone() const {
  const int64_t run = runs_ % period;
  if (run < trial_runs || seconds_[0] > longest_seconds) return false;
  return run < 2 * trial_runs || seconds_[1] < seconds_[0];
}

void Pace::record(double seconds) {
  const int64_t run = runs_++ % period;
  if (run < 0 || run >= 2 * trial_runs) return;
  double& best = seconds_[run / trial_runs];
  best = run % trial_runs == 0 ? seconds : std::min(best, seconds);
}

}  // namespace nncv::cpu
