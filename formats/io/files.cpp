#include "formats/io/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <utility>

#include "graph/base/diagnostic.h"
#include "graph/base/mapped_pages.h"

namespace nncv {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot(std::string_view verb, const Path& path, int error = errno) {
  fail(code::file_access, "cannot {} {}: {}", verb, path.string(), std::strerror(error));
}

thread_local ReadWatch::Listener read_listener;

}  // namespace

bool is_same_file(const Path& a, const Path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

ReadWatch::ReadWatch(Listener listener) : outer_(std::exchange(read_listener, std::move(listener))) {}
ReadWatch::~ReadWatch() { read_listener = std::move(outer_); }
ReadWatch::Listener ReadWatch::current() { return read_listener; }

void ReadWatch::notify(const Path& file) {
  if (read_listener) read_listener(file);
}

Bytes Bytes::owning(std::string text) {
  const auto owner = std::make_shared<const std::string>(std::move(text));
  return {*owner, owner};
}

Bytes map_file(const Path& path) {
  std::error_code problem;
  const size_t size = fs::file_size(path, problem);
  if (problem) cannot("open", path, problem.value());
  ReadWatch::notify(path);
  if (size == 0) fail(code::damaged_file, "{} is empty", path.string());

  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) cannot("open", path);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (start == MAP_FAILED) cannot("read", path);
  const std::string_view mapped(static_cast<const char*>(start), size);
  Bytes bytes{mapped, own_mapping(mapped)};

  if (bytes.view.starts_with("version https://git-lfs"))
    fail(code::damaged_file, "{} is a Git LFS pointer, not the file itself; fetch that with `git lfs pull`",
         path.string());
  return bytes;
}

Path path_inside(const Path& folder, const std::string& name) {
  const Path relative = Path(name).lexically_normal();
  if (relative.empty() || relative.is_absolute() || *relative.begin() == "..")
    fail(code::damaged_file, "the model names the file \"{}\", which lies outside its folder", name);
  return folder / relative;
}

void write_file(const Path& path, const std::vector<std::string_view>& parts) {
  std::ofstream file(path, std::ios::binary);
  for (const std::string_view part : parts) file << part;
  file.close();
  if (!file) cannot("write", path.filename());
}

}  // namespace nncv
