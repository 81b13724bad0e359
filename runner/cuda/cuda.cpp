#include "runner/cuda/cuda.h"

#include "graph/numbers.h"

namespace nncv::cuda {

std::optional<int> card_named(std::string_view device) {
  constexpr std::string_view prefix = "cuda:";
  if (device == "cuda") return 0;
  if (!device.starts_with(prefix)) return std::nullopt;
  return parse_number<uint16_t>(device.substr(prefix.size()));
}

Backend backend(int, std::string_view, Backend) {  // NOLINT(performance-unnecessary-value-param)
  fail(code::unsupported, "this build cannot run on a GPU; it has the devices cpu and reference");
}

}  // namespace nncv::cuda
