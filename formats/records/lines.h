#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "formats/io/files.h"

namespace nncv {

/// Reads a file or a pipe a line at a time. Takes any kind of line end, and drops a byte-order mark.
class Lines {
 public:
  /// "-" is the standard input. `while_waiting` is called now and then for as long as a pipe has nothing to give.
  explicit Lines(const Path& path, std::function<void()> while_waiting = {});

  /// Nothing at the end. A line lasts until the next call.
  std::optional<std::string_view> next();
  /// The number of the last line, from 1.
  [[nodiscard]] int64_t number() const { return number_; }
  /// What stood between the last line and the one before it.
  [[nodiscard]] std::string_view break_before() const { return break_before_; }
  /// Nothing for a pipe.
  [[nodiscard]] std::optional<double> share_read() const;

  /// A copy that ends after the lines which have arrived so far. It waits for more until `suffices` accepts one.
  Lines ahead(const std::function<bool(Lines)>& suffices);

  /// No record is this long, so a file with no line ends cannot take all the memory.
  static constexpr size_t longest = size_t{256} << 20;

 private:
  /// Says whether there was more.
  bool read_more();
  [[nodiscard]] Lines arrived() const;

  /// Null at the end.
  std::shared_ptr<std::FILE> file_;
  std::function<void()> while_waiting_;
  std::string buffer_;
  /// Where the next line starts in the buffer, and how many bytes came before the buffer.
  size_t start_ = 0, dropped_ = 0;
  std::optional<size_t> size_;
  int64_t number_ = 0;
  std::string_view break_before_, break_after_;
};

}  // namespace nncv
