// libFuzzer's entry points. One program holds all targets: nncv_fuzz --TARGET [libFuzzer's flags] FOLDER_OR_FILE...
#include <algorithm>
#include <cstdlib>

#include "fuzz/mutator.h"
#include "fuzz/targets.h"
#include "graph/base/context.h"
#include "graph/base/diagnostic.h"

namespace {

const nncv::fuzz::Target* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

size_t LLVMFuzzerMutate(char* data, size_t size, size_t capacity);

int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  nncv::Context::current().memory = 64 << 20;
  for (const nncv::fuzz::Target& target : nncv::fuzz::targets())
    if (*argc > 1 && (*argv)[1] == fmt::format("--{}", target.name)) chosen = &target;
  if (chosen != nullptr) return 0;
  fmt::println(stderr, "The first argument must name a target, as in --onnx");
  std::exit(2);
}

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try {
    chosen->take({{data, size}, nullptr});
  } catch (const nncv::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
  }
  return 0;
}

// Changed bytes try the parser, and changed pieces what lies behind it.
size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t capacity, unsigned seed) {
  static nncv::fuzz::Mutator mutator;
  if (seed % 4 == 0) return LLVMFuzzerMutate(data, size, capacity);
  return mutator.mutate({data, size}, seed).copy(data, capacity);
}
}
// NOLINTEND(readability-identifier-naming)
