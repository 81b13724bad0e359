#include "formats/records/lines.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "graph/base/diagnostic.h"

namespace nncv {
namespace {

constexpr size_t chunk_size = size_t{256} << 10;
constexpr int patience_ms = 20;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

}  // namespace

Lines::Lines(const Path& path, std::function<void()> while_waiting) : while_waiting_(std::move(while_waiting)) {
  std::FILE* file = path == "-" ? fdopen(dup(STDIN_FILENO), "r") : std::fopen(path.c_str(), "re");
  if (file == nullptr) fail(code::file_access, "cannot open {}: {}", path.string(), std::strerror(errno));
  file_ = {file, std::fclose};
  ReadWatch::notify(path == "-" ? "/dev/stdin" : path);
  if (path != "-" && std::filesystem::is_regular_file(path)) size_ = std::filesystem::file_size(path);

  read_more();
  if (buffer_.substr(0, buffer_.find('\n')).contains('\0'))
    fail(code::unknown_format, "the file may be UTF-16, a workbook or an archive; save it as CSV or text in UTF-8");
}

bool Lines::read_more() {
  if (!file_) return false;
  buffer_.erase(0, start_);
  dropped_ += std::exchange(start_, 0);
  if (buffer_.size() > longest) fail(code::too_large, "line {} is longer than {} bytes", number_ + 1, longest);

  pollfd source{fileno(file_.get()), POLLIN, 0};
  while (while_waiting_ && poll(&source, 1, patience_ms) == 0) while_waiting_();
  ssize_t count = 0;
  buffer_.resize_and_overwrite(buffer_.size() + chunk_size, [&, kept = buffer_.size()](char* bytes, size_t) {
    count = read(source.fd, bytes + kept, chunk_size);
    return kept + std::max<ssize_t>(count, 0);
  });
  if (count < 0) fail(code::file_access, "cannot read the file: {}", std::strerror(errno));
  if (count == 0) file_.reset();
  return count > 0;
}

std::optional<std::string_view> Lines::next() {
  // Looking for the second half of a CRLF any earlier could mean waiting for a line that is not needed yet.
  break_before_ = break_after_;
  if (break_before_ == "\r" && (start_ < buffer_.size() || read_more()) && buffer_[start_] == '\n') {
    break_before_ = "\r\n";
    ++start_;
  }

  size_t length = 0;
  do {
    const auto rest = std::string_view(buffer_).substr(start_);
    length =
        std::find_if(rest.begin() + length, rest.end(), [](char letter) { return letter == '\n' || letter == '\r'; }) -
        rest.begin();
  } while (start_ + length == buffer_.size() && read_more());
  if (start_ == buffer_.size()) return std::nullopt;

  std::string_view line = std::string_view(buffer_).substr(start_, length);
  start_ += length;
  if (start_ < buffer_.size()) break_after_ = buffer_[start_++] == '\r' ? "\r" : "\n";
  if (++number_ == 1 && line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  return line;
}

std::optional<double> Lines::share_read() const {
  if (size_.value_or(0) == 0) return std::nullopt;
  return static_cast<double>(dropped_ + start_) / static_cast<double>(*size_);
}

Lines Lines::arrived() const {
  Lines copy = *this;
  if (file_) copy.buffer_.resize(std::max(buffer_.find_last_of("\r\n") + 1, start_));
  copy.file_.reset();
  return copy;
}

Lines Lines::ahead(const std::function<bool(Lines)>& suffices) {
  // A pipe that keeps giving shows as much as a file would.
  pollfd source{file_ ? fileno(file_.get()) : -1, POLLIN, 0};
  while (buffer_.size() < chunk_size && file_ && poll(&source, 1, patience_ms) > 0) read_more();
  while (file_ && !suffices(arrived())) read_more();
  return arrived();
}

}  // namespace nncv
