// The words, numbers and quoted texts of a .nncv file. docs/text.md has the grammar.
#pragma once

#include <functional>

#include "graph/base/diagnostic.h"

namespace nncv::text {

/// A text between quotes, in which only what is plainly printable stands for itself.
std::string quoted_text(std::string_view text);
/// A name as it is written: bare where it can be taken for nothing else.
std::string spelled(std::string_view name);

/// A place in a text, which always lies at the start of a token. To look ahead, scan a copy.
class Scanner {
 public:
  explicit Scanner(std::string_view text);

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool sees(std::string_view mark) const { return rest_.starts_with(mark); }
  [[nodiscard]] bool sees_name() const;
  [[nodiscard]] bool sees_number() const;
  /// The bare word that comes next, if any.
  [[nodiscard]] std::string_view next_word() const;
  [[nodiscard]] int64_t offset() const { return rest_.data() - whole_.data(); }

  /// These take punctuation, or a whole word.
  bool accept(std::string_view token);
  void expect(std::string_view token);

  std::string name();
  std::string quoted();
  /// The letters of a number, whose type the caller knows.
  std::string_view number();
  /// Letters, digits and underscores, of which a size is made. Empty if there are none.
  std::string_view identifier();
  /// Reads items with commas between them, and the mark that closes the list.
  void list(std::string_view close, const std::function<void()>& read_item);

  /// These give the line and the column.
  [[noreturn]] void fail_here(std::string_view message, Code kind = code::syntax) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  [[nodiscard]] std::string_view run_of(std::string_view marks) const;
  std::string_view take(size_t count);
  char escaped_byte();

  std::string_view whole_, rest_;
};

}  // namespace nncv::text
