#include "runner/cpu/cpu.h"
namespace nncv::cpu {
std::vector<std::string_view> accelerated_ops() { return {}; }
Backend backend(int) {
  return {[](const Node&) { return false; }, {}};
}
}  // namespace nncv::cpu
