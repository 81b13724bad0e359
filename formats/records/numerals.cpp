#include "formats/records/numerals.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>

#include "formats/io/words.h"
#include "graph/base/diagnostic.h"

namespace nncv {
namespace {

char other_than(char mark) { return mark == '.' ? ',' : '.'; }

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char letter) { return letter >= '0' && letter <= '9'; });
}

// The digits of "1 234 567". Nothing unless the groups are those of thousands.
std::optional<std::string> joined_groups(std::string_view whole, std::string_view between) {
  if (!whole.contains(between) || whole.starts_with('0')) return std::nullopt;
  std::string digits;
  for (const auto part : std::views::split(whole, between)) {
    const std::string_view group(part);
    if (!is_digits(group) || group.size() > 3 || (group.size() < 3 && !digits.empty())) return std::nullopt;
    digits += group;
  }
  return digits;
}

std::string without_groups(std::string_view whole, char mark) {
  if (is_digits(whole)) return std::string(whole);
  for (const std::string_view between : {mark == '.' ? "," : ".", " ", "\u00a0", "\u202f", "'", "\u2019"})
    if (auto digits = joined_groups(whole, between)) return *digits;
  return std::string(whole);
}

// A number that no double can hold is a number still.
bool is_plain(std::string_view text) {
  double number = 0;
  return !text.empty() && std::from_chars(text.begin(), text.end(), number).ptr == text.end();
}

std::optional<std::string> read_with(std::string_view text, char mark) {
  text = trimmed(text);
  std::string plain;
  for (const std::string_view sign : {"-", "\u2212", "+"}) {
    if (!text.starts_with(sign)) continue;
    text.remove_prefix(sign.size());
    if (sign != "+") plain = "-";
    break;
  }
  if (text.starts_with('-')) return std::nullopt;

  const size_t end = std::min(text.find(mark), text.size());
  plain += without_groups(text.substr(0, end), mark);
  if (plain.contains(other_than(mark))) return std::nullopt;
  if (end < text.size()) (plain += '.') += text.substr(end + 1);
  return is_plain(plain) ? std::optional(plain) : std::nullopt;
}

}  // namespace

bool is_numeral(std::string_view text) { return read_with(text, '.') || read_with(text, ','); }

char mark_shown_by(std::string_view text) {
  for (const char mark : {'.', ','})
    if (text.contains(mark) && read_with(text, mark) && !read_with(text, other_than(mark))) return mark;
  return 0;
}

std::optional<std::string> plain_numeral(std::string_view text, DecimalMark decimal) {
  const char mark = decimal.mark;
  if (mark != 0 && (decimal.is_stated || !text.contains(other_than(mark)))) return read_with(text, mark);
  const auto with_point = read_with(text, '.'), with_comma = read_with(text, ',');
  if (with_point && with_comma && with_point != with_comma)
    fail(code::bad_record, "\"{}\" may be {} or {}; say which with --decimal point or --decimal comma", text,
         *with_point, *with_comma);
  return with_point ? with_point : with_comma;
}

}  // namespace nncv
