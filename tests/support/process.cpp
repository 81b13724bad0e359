#include "tests/support/process.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

namespace nncv::test {

namespace fs = std::filesystem;

Process::Process(Texts arguments, const std::function<void()>& prepare) {
  arguments.insert(arguments.begin(), fs::canonical("/proc/self/exe").replace_filename("nncv"));
  std::vector<char*> words;
  for (std::string& word : arguments) words.push_back(word.data());
  words.push_back(nullptr);
  const std::string out = streams_.write("out", ""), err = streams_.write("err", "");
  const auto cap_time = limited(RLIMIT_CPU, 60);
  std::array<int, 2> ends{};
  id_ = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (id_ < 0) throw std::system_error(errno, std::system_category());

  if (id_ == 0) {
    dup2(ends[0], STDIN_FILENO);
    dup2(open(out.c_str(), O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    dup2(open(err.c_str(), O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    // Whatever started the tests may ignore these, and would hand that down.
    for (const int number : {SIGHUP, SIGINT, SIGPIPE}) std::signal(number, SIG_DFL);
    cap_time();
    prepare();
    execv(words[0], words.data());
    _exit(127);
  }
  close(ends[0]);
  input_ = ends[1];
}

Process::~Process() {
  if (id_ > 0 && kill(id_, SIGKILL) == 0) waitpid(id_, nullptr, 0);
  close(input_);
}

void Process::send(int signal) const {
  if (id_ > 0) kill(id_, signal);
}

Outcome Process::wait() {
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  const auto said = contents_of(streams_.path(""));
  return {WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status), said.at("out"), said.at("err")};
}

std::function<void()> limited(int resource, rlim_t most) {
  return [=] {
    const rlimit limit{most, most};
    setrlimit(resource, &limit);
  };
}

std::function<void()> intercepting(uint32_t call, uint32_t error) {
  return [=] {
    std::array<sock_filter, 4> steps = {{
        {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
        {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, call},
        {BPF_RET | BPF_K, 0, 0, error == 0 ? SECCOMP_RET_TRAP : SECCOMP_RET_ERRNO | error},
        {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
    }};
    const sock_fprog filter{steps.size(), steps.data()};
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
      _exit(127);
  };
}

std::map<std::string, std::string> contents_of(const Path& folder) {
  std::map<std::string, std::string> contents;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    std::ostringstream bytes;
    if (entry.is_regular_file()) bytes << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    contents[entry.path().lexically_relative(folder)] = bytes.str();
  }
  return contents;
}

}  // namespace nncv::test
