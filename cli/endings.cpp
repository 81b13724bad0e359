// Most of this runs in signal handlers, so it neither allocates nor uses streams.
#include "cli/endings.h"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "formats/io/staging.h"
#include "graph/base/diagnostic.h"
#include "jobs/errors.h"
#include "runner/machine.h"

namespace nncv::cli {
namespace {

std::atomic<int64_t> most_bytes = INT64_MAX;
bool owns_process = false;

[[noreturn]] void end_with(Code kind, std::string_view message) {
  abandon_staged_files();
  std::array<char, 256> line{};
  const char* end = fmt::format_to(line.data(), "nncv: error: {:.200} [{}]\n", message, kind.name);
  std::ignore = write(STDERR_FILENO, line.data(), end - line.data());
  _exit(static_cast<int>(kind.status));
}

void handle(int number, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigfillset(&action.sa_mask);
  sigaction(number, &action, nullptr);
}

// A shell stops its script only if the program dies of the signal itself.
void die_of(int number) {
  abandon_staged_files();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// An exception cannot leave a parallel loop, and C libraries abort when an allocation fails.
void on_abort(int /*signal*/) {
  if (errno == ENOMEM) end_with(code::too_large, "there is not enough memory");
  end_with(code::internal_error, bug_notice);
}

// The timer counts processor time, without which no memory is filled. It rings before the rest could be.
void look_at_memory(int /*signal*/) {
  const int interrupted_errno = errno;
  const int64_t rest = most_bytes - memory_in_use();
  if (rest < 0) {
    std::array<char, 128> message{};
    fmt::format_to(message.data(), "the job needs more memory than the limit of {} MiB; --max-memory sets it",
                   (most_bytes + (1 << 19)) >> 20);
    end_with(code::too_large, message.data());
  }
  constexpr int64_t bytes_per_microsecond = 32'000;
  const itimerval timer{{}, {0, std::clamp<int64_t>(rest / bytes_per_microsecond, 1000, 500'000)}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  errno = interrupted_errno;
}

// The kernel needs a little for the process too.
double usual_limit() {
  static const double bytes = 0.95 * static_cast<double>(memory_available());
  return bytes;
}

}  // namespace

void prepare_endings() {
  owns_process = true;
  // What the caller ignores, as nohup does, stays ignored.
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU})
    if (std::signal(number, SIG_IGN) != SIG_IGN) handle(number, die_of);
  // Ignored, a limit on the size of files is an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  handle(SIGBUS, [](int) { end_with(code::file_access, "a file was cut short or lost while it was being read"); });
  handle(SIGABRT, on_abort);
}

int64_t watch_memory(std::optional<double> wanted) {
  const auto limit = static_cast<int64_t>(std::min(wanted ? *wanted : usual_limit(), 0x1p62));
  if (!owns_process) return limit;
  most_bytes = limit;
  handle(SIGPROF, look_at_memory);
  std::raise(SIGPROF);
  return most_bytes;
}

}  // namespace nncv::cli
