#pragma once

#include <optional>

#include "formats/io/files.h"

namespace nncv {

/// The folders in which a model may name files. No name leads out of them, and no symbolic link does.
class NamedFiles {
 public:
  /// The folder of a model's path, and of its resolved path. In a model hub's cache, links lead from one to the other.
  static NamedFiles beside(const Path& model);
  /// A folder that the user has named. Its links may lead to the model's folders too.
  static NamedFiles in(const Path& folder, const Path& model);

  /// Nothing if there is no such file. One that lies elsewhere is an error.
  [[nodiscard]] std::optional<Path> find(const std::string& name) const;

 private:
  std::vector<Path> searched_, allowed_;
};

}  // namespace nncv
