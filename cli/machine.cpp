#include "cli/machine.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <optional>

namespace nncv::cli {
namespace {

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

/// A version of control groups.
struct Hierarchy {
  /// What stands before the group's name in /proc/self/cgroup.
  std::string_view mark;
  std::string_view mount, limit_file, label_of_use;
};
constexpr std::array hierarchies{
    Hierarchy{"0::/", "sys/fs/cgroup", "memory.max", "anon "},
    Hierarchy{":memory:/", "sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "},
};

// Any group on the way up may have a limit. A container sees its own group at the top, whatever that is called.
int64_t available_in(Path group, const Hierarchy& hierarchy, const Path& root, int64_t available) {
  for (;; group = group.parent_path()) {
    const Path folder = root / hierarchy.mount / group;
    const auto limit = figure((folder / hierarchy.limit_file).c_str());
    if (limit && *limit < available)
      available = *limit - figure((folder / "memory.stat").c_str(), hierarchy.label_of_use).value_or(0);
    if (!group.has_relative_path()) return available;
  }
}

}  // namespace

int64_t memory_in_use() {
  const auto own = [](std::string_view label) { return figure("/proc/self/status", label).value_or(0); };
  return (own("RssAnon:") + own("VmSwap:")) * kibibyte;
}

int64_t memory_available(const Path& root) {
  const Path table = root / "proc/meminfo";
  const auto free = figure(table.c_str(), "MemAvailable:");
  int64_t available = free ? (*free + figure(table.c_str(), "SwapFree:").value_or(0)) * kibibyte : INT64_MAX;

  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);)
    for (const Hierarchy& hierarchy : hierarchies)
      if (const size_t at = line.find(hierarchy.mark); at != std::string::npos)
        available = available_in(line.substr(at + hierarchy.mark.size()), hierarchy, root, available);
  return available;
}

}  // namespace nncv::cli
