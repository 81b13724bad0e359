#include "runner/rpc/protocol.h"

namespace nncv::rpc {

std::string describe_call(const std::string& method, const std::string& name) {
  if (method == wait_method) return method;
  if (name == send_barrier) return fmt::format("the send barrier ({})", method);
  if (name == fetch_barrier) return fmt::format("the fetch barrier ({})", method);
  constexpr size_t most_shown = 200;
  return fmt::format("{} of {:?}", method, name.substr(0, most_shown));
}

}  // namespace nncv::rpc
