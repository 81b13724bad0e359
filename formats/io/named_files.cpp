#include "formats/io/named_files.h"

#include <algorithm>

#include "graph/base/diagnostic.h"

namespace nncv {

namespace fs = std::filesystem;

NamedFiles NamedFiles::beside(const Path& model) {
  NamedFiles files;
  files.searched_ = {fs::weakly_canonical(fs::absolute(model).parent_path()),
                     fs::weakly_canonical(fs::absolute(model)).parent_path()};
  files.allowed_ = files.searched_;
  return files;
}

NamedFiles NamedFiles::in(const Path& folder, const Path& model) {
  NamedFiles files = beside(model);
  files.searched_ = {files.allowed_.emplace_back(fs::canonical(folder))};
  return files;
}

std::optional<Path> NamedFiles::find(const std::string& name) const {
  for (const Path& folder : searched_) {
    Path file = path_inside(folder, name);
    if (std::error_code unusable_name; !fs::is_regular_file(file, unusable_name)) continue;
    const Path resolved = fs::canonical(file);
    const auto holds_it = [&](const Path& allowed) { return *resolved.lexically_relative(allowed).begin() != ".."; };
    if (std::ranges::any_of(allowed_, holds_it)) return file;
    fail(code::damaged_file, "the model names the file \"{}\", but a link there leads out of the model's folder", name);
  }
  return std::nullopt;
}

}  // namespace nncv
