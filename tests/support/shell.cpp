#include "tests/support/shell.h"

#include <sys/wait.h>

#include <fstream>

namespace nncv::test {

Outcome Shell::type(const std::string& lines) const {
  const std::string programs = std::filesystem::canonical("/proc/self/exe").parent_path();
  const std::string script = streams_.write(
      "script", fmt::format("set -eo pipefail; cd '{}'; PATH='{}':$PATH\n{}", path(""), programs, lines));
  // NOLINTNEXTLINE(bugprone-command-processor): the shell is what is tested.
  const int status = std::system(fmt::format("bash '{0}' </dev/null >'{0}.out' 2>'{0}.err'", script).c_str());
  const auto contents = [](const std::string& file) {
    std::ifstream stream(file);
    return std::string(std::istreambuf_iterator<char>(stream), {});
  };
  return {WEXITSTATUS(status), contents(script + ".out"), contents(script + ".err")};
}

std::string Shell::operator()(const std::string& lines) const {
  const Outcome outcome = type(lines);
  return outcome.status == 0 ? outcome.out : fmt::format("{}exit {}", outcome.err, outcome.status);
}

}  // namespace nncv::test
