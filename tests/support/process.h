// nncv as a process of its own, for what only a process has: limits, signals and a place in memory.
#pragma once

#include <sys/resource.h>

#include "tests/support/support.h"

namespace nncv::test {

/// Its standard input is a pipe that stays open and silent. It is killed after a minute of processor time.
class Process {
 public:
  /// `prepare` runs in the new process, and may only make system calls.
  explicit Process(Texts arguments, const std::function<void()>& prepare = [] {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void send(int signal) const;
  /// The status of a process that a signal has ended is minus its number.
  Outcome wait();

 private:
  Scratch streams_;
  int input_ = -1;
  pid_t id_ = 0;
};

/// A `prepare` that sets one of the limits of setrlimit.
std::function<void()> limited(int resource, rlim_t most);

/// A `prepare` after which a system call fails with this error, or with none ends the process by SIGSYS.
std::function<void()> intercepting(uint32_t call, uint32_t error = 0);

/// Every file in or below a folder, with its bytes. A folder has none.
std::map<std::string, std::string> contents_of(const Path& folder);

}  // namespace nncv::test
