#include "converters/c/run.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "formats/io/staging.h"

namespace nncv {
namespace {

std::string contents_of(const Path& path) { return file_size(path) == 0 ? "" : std::string(map_file(path).view); }

/// Runs a program, with no shell. If that fails, returns what went wrong.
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
  const std::string said = contents_of(log);
  if (WIFSIGNALED(status)) return fmt::format("{} ended with signal {}", command[0], WTERMSIG(status));
  return fmt::format("{:.500}", said.substr(0, said.find_last_not_of('\n') + 1));
}

Data run_program(const Path& program, const Graph& interface, const Data& inputs) {
  const Values& outputs = interface.outputs;
  const Path folder = program.parent_path();
  const Texts files = mapped(iota(0, std::ssize(inputs) + std::ssize(outputs)),
                             [&](int64_t k) { return (folder / fmt::to_string(k)).string(); });
  for (size_t k = 0; k < inputs.size(); ++k) {
    const Value& input = interface.inputs[k];
    if (const Type given = type_of(inputs[k].tensor()); given != input.type())
      fail(code::bad_input, "the C source takes \"{}\" as {}, but {} is given", input.name(), input.type(), given);
    write_file(files[k], {inputs[k].tensor().bytes()});
  }
  if (const auto failure = failure_of(concat({program}, files), folder / "log"))
    fail(code::bad_value, "the program fails: {}", *failure);
  return mapped(iota(0, std::ssize(outputs)), [&](int64_t k) -> Datum {
    const Bytes bytes = Bytes::owning(contents_of(files[inputs.size() + k]));
    return Tensor::view(outputs[k].dtype(), outputs[k].extents(), bytes.view, bytes.owner);
  });
}

}  // namespace

std::expected<Executor, std::string> build_c_source(const Path& source, const Graph& interface, const Texts& flags) {
  const auto scratch = std::make_shared<Staging>(std::filesystem::temp_directory_path() / "nncv-program");
  const Path program = scratch->path(), folder = program.parent_path(), log = folder / "log";
  const auto build = [&](const Path& file, const Path& result) {
    return failure_of(concat({"cc", "-std=c99", "-O1", "-DNNCV_MAIN", "-x", "c", file, "-lm", "-o", result}, flags),
                      log);
  };
  // The least of programs tells the machine's fault from the source's.
  const auto obstacle = [=] {
    write_file(folder / "least.c", {"#include <math.h>\nint main(void) { return 0; }\n"});
    return build(folder / "least.c", folder / "least").or_else([&] { return failure_of({folder / "least"}, log); });
  };
  const auto failure = build(source, program);
  if (failure || access(program.c_str(), X_OK) != 0) {
    if (const auto reason = obstacle())
      return std::unexpected(fmt::format("there is no working C compiler ({})", *reason));
    fail(code::unsupported, "the result does not build; --no-verify writes it all the same: {}", failure.value_or(""));
  }
  return [scratch, interface](const Data& inputs) { return run_program(scratch->path(), interface, inputs); };
}

}  // namespace nncv
