#include "formats/io/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

namespace nncv {

std::string text_of(const Path& path) { return file_size(path) == 0 ? "" : std::string(map_file(path).view); }

std::optional<std::string> failure_of(Texts command, const Path& log) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                   S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int problem = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (problem != 0) return fmt::format("{}: {}", command[0], std::strerror(problem));

  int status = 0;
  if (waitpid(child, &status, 0) == child && status == 0) return std::nullopt;
  const std::string said = text_of(log);
  if (WIFSIGNALED(status)) return fmt::format("{} ended with signal {}", command[0], WTERMSIG(status));
  return fmt::format("{:.500}", said.substr(0, said.find_last_not_of('\n') + 1));
}

}  // namespace nncv
