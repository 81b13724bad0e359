#include "formats/records/table_target.h"

#include <cstring>

namespace nncv {

TableTarget::TableTarget(const Path& path, ResultWriter writer, std::function<void(std::string_view)> print)
    : path_(path), writer_(std::move(writer)), print_(std::move(print)) {
  if (!path.empty() && path != "-") file_.open(staging_.emplace(path).path(), std::ios::binary);
}

void TableTarget::write(const std::vector<Results>& results) {
  std::string lines;
  for (const Results& some : results) lines += writer_.lines_of(some);
  if (!staging_) return print_(lines);
  file_ << lines;
  expect_written();
}

void TableTarget::commit() {
  if (!staging_) return;
  file_.close();
  expect_written();
  staging_->commit();
}

void TableTarget::expect_written() const {
  if (!file_) fail(code::file_access, "cannot write {}: {}", path_.string(), std::strerror(errno));
}

}  // namespace nncv
