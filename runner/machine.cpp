#include "runner/machine.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <fstream>
#include <optional>
#include <vector>

namespace nncv {
namespace {

using Path = std::filesystem::path;

constexpr int64_t kibibyte = 1024;

/// The number that follows a label in one of the kernel's small files. It allocates nothing.
std::optional<int64_t> figure(const char* path, std::string_view label = "") {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return std::nullopt;
  std::array<char, 8192> buffer{};
  const std::string_view text(buffer.data(), std::max<ssize_t>(read(file, buffer.data(), buffer.size()), 0));
  close(file);

  const size_t found = text.find(label);
  if (found == std::string_view::npos) return std::nullopt;
  const size_t start = std::min(text.find_first_not_of(" \t", found + label.size()), text.size());
  int64_t number = 0;
  if (std::from_chars(text.data() + start, text.data() + text.size(), number).ec != std::errc()) return std::nullopt;
  return number;
}

/// The folders of the control groups around this process, of version 2 and of version 1's `controller`. Any group on
/// the way up may have a limit. A container sees its own group at the top, whatever that is called.
std::vector<Path> groups_around(const Path& root, const std::string& controller) {
  std::vector<Path> folders;
  std::ifstream table(root / "proc/self/cgroup");
  for (std::string id, controllers, name;
       std::getline(table, id, ':') && std::getline(table, controllers, ':') && std::getline(table, name);) {
    if (!controllers.empty() && !("," + controllers + ",").contains("," + controller + ",")) continue;
    const Path mount = root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller);
    folders.push_back(mount);
    for (Path group = Path(name).relative_path(); !group.empty(); group = group.parent_path())
      folders.push_back(mount / group);
  }
  return folders;
}

/// As a share of one core's time.
std::optional<double> quota_of(const Path& group) {
  double quota = 0, period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace

int64_t memory_in_use() {
  const auto own = [](std::string_view label) { return figure("/proc/self/status", label).value_or(0); };
  return (own("RssAnon:") + own("VmSwap:")) * kibibyte;
}

int64_t peak_memory() { return figure("/proc/self/status", "VmHWM:").value_or(0) * kibibyte; }

int64_t memory_available(const Path& root) {
  const Path table = root / "proc/meminfo";
  const auto free = figure(table.c_str(), "MemAvailable:");
  int64_t available = free ? (*free + figure(table.c_str(), "SwapFree:").value_or(0)) * kibibyte : INT64_MAX;

  for (const Path& group : groups_around(root, "memory"))
    for (const auto& [file, use] : {std::pair("memory.max", "anon "), {"memory.limit_in_bytes", "total_rss "}})
      if (const auto limit = figure((group / file).c_str()))
        available = std::min(available, *limit - figure((group / "memory.stat").c_str(), use).value_or(0));
  return available;
}

int usable_cores(const Path& root) {
  cpu_set_t allowed;
  double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  for (const Path& group : groups_around(root, "cpu")) cores = std::min(cores, quota_of(group).value_or(cores));
  return static_cast<int>(std::ceil(cores));
}

}  // namespace nncv
