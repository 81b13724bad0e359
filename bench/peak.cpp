// Prints the most GFLOP/s that the threads reach in a loop of nothing but multiply-adds, on the widest vectors.
#include <omp.h>

#include <algorithm>
#include <array>
#include <cstdio>

namespace {

using Vector [[gnu::vector_size(__BIGGEST_ALIGNMENT__)]] = float;
constexpr int chains = 12, rounds = 1 << 22;

void multiply_and_add() {
  Vector sums[chains] = {}, factor = {};
  // The compiler must neither know these values nor drop them.
  asm volatile("" : "+v"(factor));
  for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (Vector& sum : sums) {
      sum += factor * factor;
      asm volatile("" : "+v"(sum), "+v"(factor));
    }
  }
}

}  // namespace

int main() {
  constexpr double operations = 2.0 * rounds * chains * (sizeof(Vector) / sizeof(float));
  std::array<double, 50> seconds{};
  for (double& trial : seconds) {
    const double start = omp_get_wtime();
#pragma omp parallel
    multiply_and_add();
    trial = omp_get_wtime() - start;
  }
  std::printf("%f\n", omp_get_max_threads() * operations / std::ranges::min(seconds) / 1e9);
}
