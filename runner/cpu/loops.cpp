#include "runner/cpu/loops.h"

#include <omp.h>

namespace nncv::cpu {
namespace {

template <class T>
std::function<void()> copying_as(const View& from, const View& to) {
  return [from, to, runs = Runs<2>({to, from})] {
    const auto [to_step, from_step] = runs.steps();
    runs.for_each(1, [&](const auto& offsets, int64_t length) {
      T* target = to.data<T>() + offsets[0];
      const T* source = from.data<T>() + offsets[1];
      if (to_step == 1 && from_step == 1)
        std::copy_n(source, length, target);
      else
        for (int64_t k = 0; k < length; ++k) target[k * to_step] = source[k * from_step];
    });
  };
}

}  // namespace

void parallel_for(int64_t count, int64_t cost, const std::function<void(int64_t begin, int64_t end)>& work) {
  constexpr int64_t least_shared_work = 32768;
  if (count < 2 || count * cost < least_shared_work) return work(0, count);
#pragma omp parallel
  {
    const int64_t thread = omp_get_thread_num(), threads = omp_get_num_threads();
    work(count * thread / threads, count * (thread + 1) / threads);
  }
}

std::function<void()> copying(const View& from, const View& to) {
  switch (size_of(from.dtype)) {
    case 1: return copying_as<uint8_t>(from, to);
    case 2: return copying_as<uint16_t>(from, to);
    case 4: return copying_as<uint32_t>(from, to);
    case 8: return copying_as<uint64_t>(from, to);
    default: return copying_as<std::array<uint64_t, 2>>(from, to);
  }
}

}  // namespace nncv::cpu
