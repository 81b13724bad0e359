#include "runner/cpu/cpu.h"

#include <omp.h>

#include <cfenv>

#include "runner/cpu/compiler.h"

namespace nncv::cpu {
namespace {

// Reads and clears the flag in every thread.
bool take_invalid_flag() {
  bool raised = false;
#pragma omp parallel reduction(|| : raised)
  {
    raised = std::fetestexcept(FE_INVALID) != 0;
    std::feclearexcept(FE_INVALID);
  }
  return raised;
}

/// A minimum, maximum or ordered comparison is how oneDNN loses a NaN, and each of them raises the processor's
/// "invalid" flag when it meets one. So the fast program runs first, and the careful one only after a run that raised
/// the flag.
class Segment {
 public:
  Segment(Graph graph, int threads) : graph_(std::move(graph)), threads_(threads) {}

  Data run(const Data& inputs, Profile* profile) {
    omp_set_num_threads(threads_);
    if (!fast_) fast_ = Compiler::compile(graph_, Care::fast);
    if (!fast_->may_lose_nan) return fast_->run(inputs, profile);

    take_invalid_flag();
    Data outputs = fast_->run(inputs, profile);
    if (!take_invalid_flag()) return outputs;
    if (!careful_) careful_ = Compiler::compile(graph_, Care::careful);
    return careful_->run(inputs, profile);
  }

 private:
  Graph graph_;
  int threads_;
  std::unique_ptr<Program> fast_, careful_;
};

bool supports(const Node& node) {
  return std::ranges::none_of(concat(node.reads(), node.outputs),
                              [](const Value& value) { return value.dtype() == DType::string; });
}

}  // namespace

Backend backend(int threads) {
  static const int usual_threads = omp_get_max_threads();
  constexpr int most_threads = 1024;
  if (threads > most_threads) fail(code::usage, "--threads takes at most {}", most_threads);
  return {supports, [threads](Graph graph) -> Executable {
            const auto segment = std::make_shared<Segment>(std::move(graph), threads > 0 ? threads : usual_threads);
            return [segment](const Data& inputs, Profile* profile) { return segment->run(inputs, profile); };
          }};
}

std::vector<std::string_view> accelerated_ops() {
  return mapped(kernels(), [](const auto& entry) { return entry.first; });
}

}  // namespace nncv::cpu
