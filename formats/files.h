#pragma once

#include <filesystem>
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

/// Writes files into a hidden folder beside their place, and moves all of them there at once or none.
class Staging {
 public:
  /// `target` is the main file, or a file in the folder that all go to.
  explicit Staging(const Path& target);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  /// Where the main file is to be written. Other files go beside it.
  [[nodiscard]] Path path() const { return folder_ / target_.filename(); }
  void commit() const;

 private:
  Path target_, folder_;
};

void write_file(const Path& path, const std::vector<std::string_view>& parts);

}  // namespace nncv
