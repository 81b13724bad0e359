#pragma once

#include <fstream>

#include "formats/io/staging.h"
#include "formats/records/results.h"

namespace nncv {

/// Where results go as CSV or JSON Lines: to `print` at once, or into a file that appears when it is complete.
class TableTarget {
 public:
  /// An empty path or "-" stands for `print`.
  TableTarget(const Path& path, ResultWriter writer, std::function<void(std::string_view)> print);

  void write(const std::vector<Results>& results);
  void commit();

 private:
  void expect_written() const;

  Path path_;
  ResultWriter writer_;
  std::function<void(std::string_view)> print_;
  std::optional<Staging> staging_;
  std::ofstream file_;
};

}  // namespace nncv
