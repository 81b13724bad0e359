// Prints how many GB a second all threads read from memory, as they sum far more than the caches hold.
#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>

int main() {
  constexpr int64_t bytes = int64_t{1} << 30, count = bytes / sizeof(int32_t), streams = 8, length = count / streams;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, bytes, MADV_HUGEPAGE);
  auto* numbers = static_cast<int32_t*>(memory);
  std::fill_n(numbers, count, 1);

  double best = 0;
  for (int round = 0; round < 10; ++round) {
    const double start = omp_get_wtime();
    int32_t sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
    for (int64_t k = 0; k < length; ++k)
      for (int64_t stream = 0; stream < streams; ++stream) sum += numbers[(stream * length) + k];
    best = std::max(best, static_cast<double>(sum) * sizeof(int32_t) / (omp_get_wtime() - start) / 1e9);
  }
  std::printf("%.1f\n", best);
}
