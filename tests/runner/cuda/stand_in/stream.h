// The stand-in's memory, and its one queue of work.
#pragma once

#include <functional>

#include "runner/cuda/kernels/access.h"
#include "tests/runner/cuda/stand_in/stand_in.h"

namespace nncv::stand_in {

using cuda::Address;

inline Habits& habits() { return nncv_stand_in()->habits; }
inline Counts& counts() { return nncv_stand_in()->counts; }
inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

struct Work {
  std::function<void()> run;
  double milliseconds = 0.002;
  /// The result of a library's routine, all of which it writes and none of which it reads.
  Address replaces = 0;
};

/// Work is done as late as CUDA allows, or is recorded.
void enqueue(Work work);

/// 0 if there is not so much. An address is no pointer, and fresh memory holds NaN.
Address take_memory(int64_t bytes);
void give_back_memory(Address start);

}  // namespace nncv::stand_in
