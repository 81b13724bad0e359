#include "formats/text/scanner.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>

namespace nncv::text {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
// What a bare word and a number may hold besides letters and digits.
constexpr std::string_view word_marks = "_./@'", number_marks = ".+-";
constexpr auto keywords =
    std::to_array<std::string_view>({"_", "block", "false", "inf", "nan", "return", "true", "weight"});

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter(char letter) { return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'); }
bool starts_word(char letter) { return is_letter(letter) || letter == '_' || letter == '/'; }
bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

std::string escaped(std::string_view character) {
  if (character == "\"" || character == "\\") return fmt::format("\\{}", character);
  if (character == "\n") return "\\n";
  const bool is_printable = !fmt::format("{:?}", character).contains('\\');
  if (is_printable) return std::string(character);
  std::string bytes;
  for (const unsigned char byte : character) bytes += fmt::format("\\x{:02x}", byte);
  return bytes;
}

}  // namespace

std::string quoted_text(std::string_view text) {
  std::string result = "\"";
  for (const auto character : std::views::chunk_by(text, [](char, char next) { return continues_character(next); }))
    result += escaped(std::string_view(character));
  return result + "\"";
}

std::string spelled(std::string_view name) {
  const Scanner scanner(name);
  return scanner.sees_name() && scanner.next_word() == name ? std::string(name) : quoted_text(name);
}

Scanner::Scanner(std::string_view text)
    : whole_(text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0)), rest_(whole_) {
  take(0);
}

std::string_view Scanner::take(size_t count) {
  const auto skip = [&](size_t length) { rest_.remove_prefix(std::min(length, rest_.size())); };
  const std::string_view token = rest_.substr(0, count);
  skip(count);
  while (true) {
    skip(rest_.find_first_not_of(" \t\r\n"));
    if (!sees("#")) return token;
    skip(rest_.find('\n'));
  }
}

std::string_view Scanner::run_of(std::string_view marks) const {
  const auto belongs = [&](char letter) { return is_letter(letter) || is_digit(letter) || marks.contains(letter); };
  return {rest_.begin(), std::ranges::find_if_not(rest_, belongs)};
}

std::string_view Scanner::next_word() const { return !at_end() && starts_word(rest_[0]) ? run_of(word_marks) : ""; }

bool Scanner::sees_name() const {
  return sees("\"") || (!next_word().empty() && !std::ranges::contains(keywords, next_word()));
}

bool Scanner::sees_number() const {
  return sees("-") || (!at_end() && is_digit(rest_[0])) || next_word() == "inf" || next_word() == "nan";
}

bool Scanner::accept(std::string_view token) {
  const bool is_word = is_letter(token[0]) || token == "_";
  if (is_word ? next_word() != token : !sees(token)) return false;
  take(token.size());
  return true;
}

void Scanner::expect(std::string_view token) {
  if (!accept(token)) fail_expecting(quoted_text(token));
}

std::string Scanner::name() {
  if (!sees_name()) fail_expecting("a name");
  return sees("\"") ? quoted() : std::string(take(next_word().size()));
}

char Scanner::escaped_byte() {
  if (sees("\\\"") || sees("\\\\") || sees("\\n")) {
    const char letter = rest_[1];
    rest_.remove_prefix(2);
    return letter == 'n' ? '\n' : letter;
  }
  unsigned char byte = 0;
  if (!sees("\\x") || rest_.size() < 4 || std::from_chars(&rest_[2], &rest_[2] + 2, byte, 16).ptr != &rest_[2] + 2)
    fail_here(R"(the escapes are \", \\, \n, and \x with two hexadecimal digits)");
  rest_.remove_prefix(4);
  return static_cast<char>(byte);
}

std::string Scanner::quoted() {
  if (!sees("\"")) fail_expecting("a text in quotes");
  const Scanner start = *this;
  std::string text;
  rest_.remove_prefix(1);
  while (!sees("\"")) {
    if (at_end() || sees("\n")) start.fail_here("this quote is not closed on its line");
    if (sees("\\")) {
      text += escaped_byte();
    } else {
      text += rest_[0];
      rest_.remove_prefix(1);
    }
  }
  take(1);
  return text;
}

std::string_view Scanner::number() {
  if (!sees_number()) fail_expecting("a number");
  return take(run_of(number_marks).size());
}

std::string_view Scanner::identifier() { return take(run_of("_").size()); }

void Scanner::list(std::string_view close, const std::function<void()>& read_item) {
  while (!accept(close)) {
    read_item();
    if (!sees(close) && !accept(",")) fail_expecting(fmt::format(R"("," or "{}")", close));
  }
}

void Scanner::fail_here(std::string_view message, Code kind) const {
  const std::string_view before = whole_.substr(0, offset()), line = before.substr(before.rfind('\n') + 1);
  fail(kind, "line {}, column {}: {}", std::ranges::count(before, '\n') + 1,
       std::ssize(line) - std::ranges::count_if(line, continues_character) + 1, message);
}

void Scanner::fail_expecting(std::string_view what) const {
  constexpr size_t most_shown = 40;
  if (at_end()) fail_here(fmt::format("{} is expected, but the file ends", what));
  const std::string_view found = rest_.substr(0, std::clamp<size_t>(run_of(word_marks).size(), 1, most_shown));
  fail_here(fmt::format("{} is expected, not {}", what, quoted_text(found)));
}

}  // namespace nncv::text
