#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

namespace nncv {

using Path = std::filesystem::path;

/// Bytes in memory, and what keeps them there.
struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner;

  static Bytes owning(std::string text);
  [[nodiscard]] Bytes part(std::string_view inside) const { return {inside, owner}; }
};

/// Maps a file, so that only the pages in use are ever read. An empty file or a Git LFS pointer is an error.
Bytes map_file(const Path& path);

/// The file that a model names, which must lie inside the folder meant for it.
Path path_inside(const Path& folder, const std::string& name);

/// Whether both exist and are one file, through any links and however they are spelled.
bool is_same_file(const Path& a, const Path& b);

/// Hears of each file that this thread opens for reading, unless a newer watch does. The listener may throw.
class ReadWatch {
 public:
  using Listener = std::function<void(const Path&)>;

  explicit ReadWatch(Listener listener);
  ReadWatch(const ReadWatch&) = delete;
  ReadWatch& operator=(const ReadWatch&) = delete;
  ~ReadWatch();

  static void notify(const Path& file);
  /// For a thread that reads on this one's behalf.
  static Listener current();

 private:
  Listener outer_;
};

void write_file(const Path& path, const std::vector<std::string_view>& parts);

}  // namespace nncv
