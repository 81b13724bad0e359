// Linked into each program of the sanitized build, so that it needs no settings in its environment.
#include <cstdlib>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void __lsan_do_leak_check();

// Containers that pass through the libraries, which are not sanitized, would seem to overflow. The status is none that
// nncv gives, so that no test takes a finding for a refusal.
[[gnu::visibility("default")]] const char* __asan_default_options() {
  return "detect_container_overflow=0:handle_abort=1:exitcode=70";
}
[[gnu::visibility("default")]] const char* __ubsan_default_options() {
  return "halt_on_error=1:print_stacktrace=1:exitcode=70";
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace {

// nncv ends in quick_exit, which would skip the search for leaks.
[[gnu::constructor]] void find_leaks_at_quick_exit() { std::at_quick_exit(__lsan_do_leak_check); }

}  // namespace
